import { aligned, counted, duration } from './format';

test.each([
  [40, '0.0 s'],
  [9940, '9.9 s'],
  [9960, '10 s'],
  [59_600, '1 min 0 s'],
  [3_599_600, '1 h 0 min'],
  [90_060_000, '25 h 1 min'],
])('%d ms reads as %s', (ms, text) => {
  expect(duration(ms)).toBe(text);
});

test('counts are grouped, and their nouns agree', () => {
  expect([0, 1, 1_234_567].map((count) => counted(count, 'row'))).toEqual(['0 rows', '1 row', '1,234,567 rows']);
});

test('columns line up, with no trailing spaces', () => {
  expect(
    aligned([
      ['id', 'state'],
      ['12345', 'ok'],
    ]),
  ).toEqual(['id     state', '12345  ok']);
});
