import fc from 'fast-check';
import { encodeRow } from './block';
import { columnPicker } from './pick-columns';

test('rows of a width that is allowed come out with the chosen cells, whatever those hold', () => {
  const cell = fc.constantFrom('', 'a', 'é😀', 'a,b]', '$1', 'a","b', 'a\\', '\n', null, 1.5, { json: '[1]' });
  const table = fc.array(fc.array(cell, { minLength: 1, maxLength: 3 }));
  const columns = fc.array(fc.integer({ min: -1, max: 1 }), { maxLength: 4 });
  const property = fc.property(table, columns, fc.constantFrom(0, 2), (table, columns, leastWidth) => {
    const rows = table.map((cells, i) => ({ number: i + 1, line: i + 2, cells }));
    const expected = rows
      .filter(({ cells }) => cells.length >= leastWidth && cells.length <= 2)
      .map((row) => ({ ...row, cells: columns.map((column) => (column < 0 ? null : row.cells[column])) }));

    expect(columnPicker(columns, 2, leastWidth)(rows.map(encodeRow))).toEqual(expected.map(encodeRow));
  });
  fc.assert(property, { seed: 4386, numRuns: 500 });
});
