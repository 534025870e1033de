import fc from 'fast-check';
import { encodeRow } from '#rows/block';
import { RowMoves } from '../datasets/row-moves';
import { findMoves } from './find-moves';

const version = (rows, fields = ['value']) => ({
  fields,
  total: rows.length,
  async *rows() {
    yield rows.map(({ line, value }, at) => encodeRow({ number: at + 1, line, cells: [value] }));
  },
});
const rowsOf = (value, fates) =>
  fc
    .array(fc.record({ value, fate: fc.constantFrom(...fates) }))
    .map((rows) => rows.map((row, at) => ({ ...row, line: at + 2 })));

async function expectFound(rows, laterFields) {
  const [earlier, later] = ['new', 'gone'].map((absent) => rows.filter(({ fate }) => fate !== absent));
  const moves = RowMoves.parse((await findMoves(version(earlier), version(later, laterFields))).toStored());
  expect(earlier.map((_, at) => moves.placeOf(at + 1) ?? 0)).toEqual(earlier.map((row) => later.indexOf(row) + 1));
}

test('rows are found among new ones, and equal ones by their lines', async () => {
  const fields = fc.constantFrom(['value'], ['value', 'added']);
  await fc.assert(fc.asyncProperty(rowsOf(fc.constantFrom('a', 'b'), ['kept', 'new']), fields, expectFound), {
    seed: 19,
  });
});

test('rows that are gone hide none of the others', async () => {
  const distinct = rowsOf(fc.constant(''), ['kept', 'new', 'gone']).map((rows) =>
    rows.map((row) => ({ ...row, value: `${row.line}` })),
  );
  await fc.assert(
    fc.asyncProperty(distinct, (rows) => expectFound(rows)),
    { seed: 19 },
  );
});
