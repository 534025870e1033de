import fc from 'fast-check';
import { decodeKeepingText, encodeInPlaceOf, encodeRow } from './block';

const cell = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom('a', 1, -2.5, true, null, undefined, { json: '[]' }),
);
const cells = fc.array(cell, { maxLength: 3 });

test('a row in the place of another is the same whether or not that one’s text is used again', () => {
  const property = (own, kept, added) => {
    const input = decodeKeepingText(encodeRow({ number: 7, line: 9, cells: own }));
    const output = [...input.cells.slice(0, kept), ...added];
    expect(encodeInPlaceOf(input, output)).toBe(encodeRow({ number: 7, line: 9, cells: output }));
  };
  fc.assert(fc.property(cells, fc.nat(3), cells, property), { seed: 1, numRuns: 1000 });
});
