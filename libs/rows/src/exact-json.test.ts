import fc from 'fast-check';
import { LosslessNumber, stringify } from 'lossless-json';
import { exactJson, memberTexts, parseExactJson } from './exact-json';

const digits = fc.stringMatching(/^-?(0|[1-9]\d{0,25})(\.\d{1,25})?([eE][+-]?\d{1,3})?$/);
const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom('\\', '"', '1', '.0') }));
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    digits.map((number) => new LosslessNumber(number)),
    text,
    fc.constantFrom(null, true, false),
    fc.array(tie('json')),
    fc.dictionary(text, tie('json')),
  ),
}));

test('any JSON comes back with every number as it was written', () => {
  const roundTrip = (value) => expect(exactJson(parseExactJson(stringify(value, null, 1)))).toBe(stringify(value));
  fc.assert(fc.property(json, roundTrip), { seed: 1, numRuns: 300 });
});

test.each([
  ['', '"é"', '"é"'],
  [' ', '1.50', '1.50'],
  ['', '"\\u00e9\\/"', '"é/"'],
  ['', '{"2":0,"1":0}', '{"1":0,"2":0}'],
])('a large text is written as a small one is: %j %s', (space, item, written) => {
  const body = parseExactJson(`[${space}${Array(30_000).fill(item)}]\n`);
  expect(exactJson({ body, after: new LosslessNumber('1.0') })).toBe(
    `{"body":[${Array(30_000).fill(written)}],"after":1.0}`,
  );
});

test('an object is split into the texts of its members', () => {
  const split = (object) => {
    const texts = Object.entries(object).map(([key, value]) => [key, stringify(value)]);
    expect([...memberTexts(stringify(object))]).toEqual(texts);
  };
  fc.assert(fc.property(fc.dictionary(text, json), split), { seed: 1, numRuns: 300 });
});

test('only a number that a double would change is wrapped', () => {
  expect(parseExactJson('[1,-2.5,1.50,9007199254740993]')).toEqual([
    1,
    -2.5,
    new LosslessNumber('1.50'),
    new LosslessNumber('9007199254740993'),
  ]);
});

test('that holds for numbers at the edges of what a double spells alike', () => {
  const edgy = fc.stringMatching(/^-?(0|[19][019]{0,17})(\.0{0,8}[019]{1,16})?$/);
  const property = (number) => expect(typeof parseExactJson(number) === 'number').toBe(`${Number(number)}` === number);
  fc.assert(fc.property(edgy, property), { seed: 1, numRuns: 3000 });
});

test.each(['01', '[1.]', '{1.0:2}', '[1.0', '"1.0', '-', '1.0 1.0', '[1e]'])('%s is refused', (invalid) => {
  expect(() => parseExactJson(invalid)).toThrow(/JSON|Invalid number/);
});
