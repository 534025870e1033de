import fc from 'fast-check';
import { escapeTemplate, expandTemplate, parseTemplate } from './template';

const values = new Map([
  ['day', '31'],
  ['nested', '{day}'],
]);

test('splits text, names and secrets', () => {
  expect(parseTemplate('/{Full Name}?k={secret:KEY}')).toEqual([
    { text: '/' },
    { name: 'Full Name' },
    { text: '?k=' },
    { secret: 'KEY' },
  ]);
});

test.each([
  ['out-{day}.csv', 'out-31.csv'],
  ['{nested}', '{day}'],
  ['{{day}}', '{day}'],
  ['{{day}', '{day}'],
  ['{{{day}}}', '{31}'],
  ['{"a": {"day": {day}}, "b": {}}', '{"a": {"day": 31}, "b": {}}'],
])('expands %s to %s', (template, expected) => {
  expect(expandTemplate(template, values, 'output.file')).toBe(expected);
});

test.each([
  ['{month}', 'output.file: {month} is not a variable. There are: day, nested.'],
  ['{day', 'never closed'],
  ['{secret:KEY}', 'output.file cannot hold a secret'],
])('refuses %s', (template, message) => {
  expect(() => expandTemplate(template, values, 'output.file')).toThrow(message);
});

test('any text survives being escaped and expanded', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('{', '}', '"', ' ', 'day') }), (text) => {
      expect(expandTemplate(escapeTemplate(text), values, 'here')).toBe(text);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
