import fc from 'fast-check';
import { planPartitions } from './partition-plan';

const SEEDED = { seed: 4386, numRuns: 300 };
const rowCounts = fc.integer({ min: 0, max: 2000 });
const amounts = fc.oneof(fc.integer({ min: 1, max: 20 }), fc.integer({ min: 1, max: 3000 }));
const strategies = fc.oneof(
  fc.constant({ sequential: {} }),
  fc.record({ fixedSize: amounts }),
  fc.record({ fixedCount: amounts }),
);

function rangesOf(rows, strategy) {
  const plan = planPartitions(rows, strategy);
  return Array.from({ length: plan.count }, (_, index) => plan.range(index));
}

const sizesOf = (rows, strategy) => rangesOf(rows, strategy).map(({ first, last }) => last - first + 1);

test('partitions hold every row once and in order, and none is empty', () => {
  const property = fc.property(rowCounts, strategies, (rows, strategy) => {
    const ranges = rangesOf(rows, strategy);
    expect([...ranges.map(({ first }) => first - 1), rows]).toEqual([0, ...ranges.map(({ last }) => last)]);
    expect(ranges.filter(({ first, last }) => last < first)).toEqual([]);
  });
  fc.assert(property, SEEDED);
});

test('with a fixed size, only the last partition may be smaller', () => {
  const property = fc.property(rowCounts, amounts, (rows, fixedSize) => {
    const sizes = sizesOf(rows, { fixedSize });
    expect(sizes.slice(0, -1).filter((size) => size !== fixedSize)).toEqual([]);
    expect(sizes.at(-1) ?? 0).toBeLessThanOrEqual(fixedSize);
  });
  fc.assert(property, SEEDED);
});

test('with a fixed count, sizes differ by at most one row', () => {
  const property = fc.property(rowCounts, amounts, (rows, fixedCount) => {
    const sizes = sizesOf(rows, { fixedCount });
    expect(sizes).toHaveLength(Math.min(rows, fixedCount));
    expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
  });
  fc.assert(property, SEEDED);
});

test('the default is one partition', () => {
  expect(rangesOf(10, undefined)).toEqual([{ first: 1, last: 10 }]);
});

test('more than 100,000 partitions are refused', () => {
  expect(planPartitions(100_000, { fixedSize: 1 }).count).toBe(100_000);
  expect(() => planPartitions(100_001, { fixedSize: 1 })).toThrow('the limit is 100000');
});
