import { AdaptiveLimit } from './adaptive-limit';
import { concurrencyCap, queue, simulate, tokenBucket, World } from './fixtures/simulation';

describe.each([
  ['one call at once', concurrencyCap(1, 20), [1], 4000],
  ['4 calls at once', concurrencyCap(4, 20), [1, 4], 4000],
  ['100 calls at once', concurrencyCap(100, 200), [1, 4], 20_000],
  ['20 calls a second, which is less than one at a time', tokenBucket(20, 5, 5), [1, 2], 4000],
  ['200 calls a second', tokenBucket(200, 20, 20), [1, 4], 8000],
  ['200 calls a second, after a burst of as many', tokenBucket(200, 200, 5), [1, 2], 8000],
  ['100 slow calls a second', tokenBucket(100, 10, 300), [1, 4], 8000],
])('a service that takes %s', (_, service, partitionCounts, rows) => {
  const cases = partitionCounts.flatMap((partitions) => [0, 1000].map((retryAfter) => ({ partitions, retryAfter })));

  test.each(cases)('is kept busy and seldom throttles: %j', async (options) => {
    const { served, shareOfCapacity, shareThrottled } = await simulate(service, { rows, ...options });
    expect(served).toBe(rows);
    expect(shareOfCapacity).toBeGreaterThan(0.85);
    expect(shareThrottled).toBeLessThan(0.05);
  });
});

describe.each([8, 50])('a service that queues calls for %d workers', (workers) => {
  test.each([1, 4])('is kept busy with a short queue by %d partitions', async (partitions) => {
    const { shareOfCapacity, meanLatency } = await simulate(queue(workers, 100), { partitions, concurrency: 512 });
    expect(shareOfCapacity).toBeGreaterThan(0.85);
    expect(meanLatency).toBeLessThan(400);
  });
});

test.each([
  ['becomes slower whatever the load', (world) => (world.now() < 2000 ? 20 : 100), 100],
  ['has a rare slow row', (world) => (world.random() < 0.001 ? 1000 : 20), 21],
])('a service that %s is not held back', async (_, latencyOf, meanLatency) => {
  const open = (world) => () => world.wait(latencyOf(world));
  const service = { capacity: (32 * 1000) / meanLatency, open };
  expect((await simulate(service, { concurrency: 32, rows: 12_000 })).shareOfCapacity).toBeGreaterThan(0.85);
});

test('a halt ends the wait of its own calls, and of no others', async () => {
  const limit = new AdaptiveLimit(new World(1));
  const [halted, other] = [new AbortController(), new AbortController()];
  const release = await limit.acquire(other.signal);
  const waiting = [limit.acquire(halted.signal), limit.acquire(other.signal)];

  halted.abort();
  release('unknown', 0);
  expect(await Promise.all(waiting)).toEqual([undefined, expect.any(Function)]);
});
