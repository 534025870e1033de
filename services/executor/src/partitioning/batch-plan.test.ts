import fc from 'fast-check';
import { splitBatches } from '#rows/batch-borders';
import { encodeRow, rowNumber } from '#rows/block';
import { collect } from '../../../../test/support/collect';
import { bordersOf, inWholeBatches, planLastRow } from './batch-plan';
import { planPartitions } from './partition-plan';

const SEEDED = { seed: 4386, numRuns: 300 };
const upTo = (max) => fc.integer({ min: 1, max });
const rowOf = (number, ...cells) => encodeRow({ number, line: number + 1, cells });
const rowsIn = ({ first, last }) => Array.from({ length: last - first + 1 }, (_, i) => rowOf(first + i));
const membersOf = (rows, borders) => splitBatches(rows, borders).map((batch) => batch.map(rowNumber));

test('batches are counted from the start of their partition, and rows with a result leave gaps', () => {
  const borders = bordersOf({ batch: { size: 3 } }, { first: 11, last: 20 }, []);
  const open = [11, 12, 13, 15, 17, 19, 20].map((number) => rowOf(number));
  expect(membersOf(open, borders)).toEqual([[11, 12, 13], [15], [17, 19], [20]]);
});

test('pages have no effect on batches', async () => {
  const pageLists = fc.array(fc.array(upTo(4), { maxLength: 6 }));
  const property = fc.asyncProperty(upTo(12), pageLists, fc.array(upTo(60)), async (size, steps, ends) => {
    let number = 0;
    const pages = steps.map((page) => page.map((step) => rowOf((number += step))));
    const borders = bordersOf({ batch: { size } }, { first: 1, last: number + 2 }, ends);
    const whole = await collect(inWholeBatches(pages, borders));
    expect(whole.flatMap((rows) => membersOf(rows, borders))).toEqual(membersOf(pages.flat(), borders));
  });
  await fc.assert(property, SEEDED);
});

test('whatever the limits of its tries, a row is always in the same batch', () => {
  const limits = fc.array(fc.integer({ min: 0, max: 40 }), { minLength: 1 });
  const property = fc.property(upTo(12), upTo(4), limits, (size, fixedCount, limitRows) => {
    const job = { batch: { size } };
    const plan = planPartitions(40, { fixedCount });
    const partitions = Array.from({ length: plan.count }, (_, index) => plan.range(index));
    const sent = new Set();
    let batchEnds = [];
    for (const limitRow of limitRows) {
      const next = planLastRow(job, partitions, { lastRow: limitRow, batchEnds });
      expect(next.lastRow - limitRow).toBeLessThan(batchEnds.length === 0 ? 1 : size);
      expect(next.lastRow).toBeGreaterThanOrEqual(limitRow);
      ({ batchEnds } = next);
      for (const partition of partitions) {
        const rows = rowsIn(partition).filter((row) => rowNumber(row) <= (next.lastRow || 40));
        for (const members of membersOf(rows, bordersOf(job, partition, batchEnds))) sent.add(members.join());
      }
    }
    const rows = [...sent].flatMap((members) => members.split(','));
    expect(rows).toEqual([...new Set(rows)]);
  });
  fc.assert(property, SEEDED);
});

test('a batch too large to travel is refused by its line', async () => {
  const large = 'x'.repeat(17 << 20);
  const borders = bordersOf({ batch: { size: 3 } }, { first: 1, last: 9 }, []);
  await expect(collect(inWholeBatches([[rowOf(4, large)], [rowOf(5, large)]], borders))).rejects.toThrow(
    'The batch that starts at line 5 is larger than 32 MB. Lower batch.size.',
  );
});
