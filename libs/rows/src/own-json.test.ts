import fc from 'fast-check';
import { parseOwnJson } from './own-json';

test('reads back whatever JSON.stringify writes', () => {
  const stringUnit = fc.constantFrom(...'"\\,:[]{} \na1é😀');
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), fc.jsonValue({ stringUnit })), (value) => {
      const text = JSON.stringify(value);
      expect(JSON.stringify(parseOwnJson(text))).toBe(text);
    }),
    { numRuns: 2000, examples: [[JSON.parse('{"__proto__":[[],{}]}')]] },
  );
});

test('throws on text that was cut short', () => {
  const text = JSON.stringify([1, 'a"b', { json: [null] }]);
  for (let length = 0; length < text.length; length++)
    expect(() => parseOwnJson(text.slice(0, length))).toThrow(/JSON/);
});
