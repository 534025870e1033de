import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { startLoopbackServer } from '../../support/loopback-server';
import { range } from '../../support/range';
import { OutputFolder } from '../output-folder';

const PARTITIONS = 2;
const ROWS = 120;

const HANDLER = `export default async function ({ id }, ctx) {
  const call = async (step) => (await fetch(\`\${ctx.parameters.url}/\${step}/\${id}/\${ctx.idempotencyKey}\`)).json();
  const { user } = await ctx.step('find', () => call('find'));
  if (!user) ctx.reject('no such user');
  await ctx.step('update', () => call('update'));
  return { user };
}`;

/** A handler that looks each row up and then updates it. Every tenth row is unknown to the service. */
export async function prepare(folder, trial) {
  const random = trial.random.fork('workload');
  const [commitInterval, concurrency] = [random.between(4, 10), random.between(2, 3)];
  const latencies = range(1, ROWS).map(() => random.between(5, 40));
  const files = new OutputFolder(folder, () => trial.reach('delivery'));
  const calls = [];
  const service = await startLoopbackServer(async ({ url }) => {
    const [, step, id, key] = url.split('/');
    calls.push({ step, id: Number(id), key });
    trial.reach('processing');
    await setTimeout(latencies[id - 1] * (trial.troubled ? 15 : 1));
    return [200, id % 10 === 0 ? {} : { user: `u${id}` }, { connection: 'close' }];
  });
  writeFileSync(join(folder, 'sync.mjs'), HANDLER);
  const definition = (input) => ({
    name: trial.name,
    input,
    handler: { file: join(folder, 'sync.mjs') },
    parameters: { url: service.url },
    output: { file: files.output },
    rejects: { file: files.rejects },
    partition: { fixedCount: PARTITIONS },
    maxFailures: ROWS / 10,
    commitInterval,
    concurrency,
  });
  const csv = (header, ids, line) => [header, ...ids.map(line), ''].join('\n');

  return {
    input: csv('id', range(1, ROWS), String),
    definition,
    start: (client, dataset) => client.start(definition({ dataset })),
    collect: () => files.collect(),
    verify({ state, message }) {
      const known = range(1, ROWS).filter((id) => id % 10 !== 0);
      const unknown = range(1, ROWS).filter((id) => id % 10 === 0);
      expect({ state, message }).toEqual({ state: 'COMPLETED', message: '' });
      files.verify({
        output: csv('id,user', known, (id) => `${id},u${id}`),
        rejects: csv('id,_line,_code,_error', unknown, (id) => `${id},${id + 1},REJECTED,no such user`),
      });

      const idsOf = (step) => calls.filter((call) => call.step === step).map(({ id }) => id);
      expect(new Set(idsOf('update'))).toEqual(new Set(known));
      expect(new Set(calls.map(({ key }) => key)).size).toBe(ROWS);
      expect(new Set(calls.map(({ id, key }) => id + key)).size).toBe(ROWS);
      for (const partition of range(1, PARTITIONS)) {
        const begun = idsOf('find').filter((id) => Math.ceil((id * PARTITIONS) / ROWS) === partition);
        expect(begun.length - ROWS / PARTITIONS).toBeLessThanOrEqual(
          trial.crashes * (commitInterval + concurrency - 1),
        );
      }
    },
    [Symbol.dispose]() {
      files.close();
      service.stop();
    },
  };
}
