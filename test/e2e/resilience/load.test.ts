import { status } from '@grpc/grpc-js';
import { setTimeout } from 'node:timers/promises';
import { createDatabase } from '../../support/postgres';
import { describeWithPostgres } from '../../support/stores';
import { scoredCustomers, startTarget } from '../../support/target';
import { startHttpTarget } from './http-target';
import { shareServer } from './shared-server';

async function expectRateLimitToHold(server) {
  using target = await startHttpTarget({ answer: ({ attempt }) => ({ status: attempt === 1 ? 503 : 200 }) });
  // With four calls in flight, even a stall of this process cannot bunch more than a tenth of the limit.
  const run = await server.run(48, { http: target.http, rateLimit: 40, partition: { fixedCount: 4 } });

  expect(run.result).toBe('COMPLETED');
  expect(target.calls).toHaveLength(96);
  const times = target.calls.map(({ at }) => at);
  const perSecond = times.map((start) => times.filter((time) => time >= start && time < start + 1000).length);
  expect(Math.max(...perSecond)).toBeLessThanOrEqual(44);
}

describe('on SQLite', () => {
  const server = shareServer();

  test('rateLimit holds across partitions, retries included', () => expectRateLimitToHold(server));

  test('adaptive stays near a limit that it was not told', async () => {
    let serving = 0;
    using target = await startTarget();
    // oxlint-disable-next-line typescript/no-misused-promises -- the target awaits it
    target.before = async () => {
      if (serving === 6) throw { code: status.RESOURCE_EXHAUSTED };
      serving++;
      await setTimeout(10);
      serving--;
    };
    const output = { file: 'adaptive.csv' };
    await server.run(600, { grpc: target.grpc, concurrency: 64, adaptive: true, output });

    expect(server.files.read(output.file)).toBe(scoredCustomers(600));
    expect(target.mostInFlight).toBeGreaterThan(1);
    // With 64 in flight, most calls would be throttled. The simulation beside AdaptiveLimit holds it to 5%.
    expect(600 / target.calls.length).toBeGreaterThan(0.8);
  });
});

describeWithPostgres('on PostgreSQL', () => {
  const server = shareServer(async () => ({ database: await createDatabase() }));

  test('rateLimit holds across partitions, retries included', () => expectRateLimitToHold(server));
});
