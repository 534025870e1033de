import { linesBetween } from './places';

test('a stretch of rows names each file that it begins or ends in', () => {
  const files = ['a.csv', 'b.csv'].map((name) => ({ name, rows: 2 }));
  const [a2, a3, b2] = [2, 3, 2].map((line, at) => ({ number: at + 1, line }));
  expect(linesBetween(a2, a3, [])).toBe('2-3');
  expect(linesBetween(a2, a3, files)).toBe('2-3 of a.csv');
  expect(linesBetween(a2, b2, files)).toBe('2 of a.csv to 2 of b.csv');
  expect(linesBetween(b2, b2, files)).toBe('2 of b.csv');
});
