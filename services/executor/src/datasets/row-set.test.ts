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
