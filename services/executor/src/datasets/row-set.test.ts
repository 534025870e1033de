import fc from 'fast-check';
import { range } from '../../../../test/support/range';
import { RowSet } from './row-set';

test('a row is missing unless a span that was added covers it', () => {
  const spans = fc.array(fc.tuple(fc.nat(70), fc.nat(12)));
  const property = fc.property(fc.integer({ min: 1, max: 1000 }), fc.nat(70), spans, (first, length, offsets) => {
    const set = new RowSet({ first, last: first + length });
    const added = offsets.map(([offset, extra]) => range(first + offset, first + offset + extra));
    for (const span of added) set.add(span[0], span.at(-1));

    expect([...set.missing()]).toEqual(range(first, first + length).filter((row) => !added.flat().includes(row)));
    expect([set.has(first - 1), set.has(first + length + 1)]).toEqual([false, false]);
  });
  fc.assert(property, { seed: 4386 });
});

test('rows outside the range are passed over', () => {
  const set = new RowSet({ first: 10, last: 12 });
  set.add(1, 10);
  set.add(12, 99);
  expect(range(1, 99).filter((row) => set.has(row))).toEqual([10, 12]);
});

test('a set with no bound survives as text, and does not change with its copy', () => {
  const rows = fc.array(fc.integer({ min: 1, max: 300 }), { size: 'medium' });
  const members = (set) => range(1, 300).filter((row) => set.has(row));
  const property = fc.property(rows, rows, (added, deleted) => {
    const set = new RowSet();
    for (const row of added) set.add(row);
    const copy = set.copy();
    for (const row of deleted) copy.delete(row);

    expect(members(set)).toEqual(range(1, 300).filter((row) => added.includes(row)));
    expect(members(RowSet.parse(copy.toString()))).toEqual(members(set).filter((row) => !deleted.includes(row)));
  });
  fc.assert(property, { seed: 4386 });
});
