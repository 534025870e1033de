import { setTimeout } from 'node:timers/promises';
import { customers, startTarget } from '../../support/target';
import { openTable } from '../loaded-table';

const ROWS = 150;
const IDS = Array.from({ length: ROWS }, (_, i) => i + 1);

/** Calls a slow service and loads the results into a table, which refuses a few of them. */
export async function prepare(folder, trial) {
  const random = trial.random.fork('workload');
  const refused = IDS.filter(() => random.between(1, 20) === 1);
  const table = await openTable(folder, trial, refused);
  const target = Object.assign(await startTarget(), {
    async before() {
      trial.reach('processing');
      await setTimeout(trial.troubled ? 600 : 40);
    },
  });
  const definition = (input) => ({
    name: trial.name,
    input,
    grpc: target.grpc,
    output: table.output,
    partition: { fixedCount: 3 },
    maxFailures: refused.length,
    commitInterval: 5,
    concurrency: 2,
  });

  return {
    input: customers(ROWS),
    definition,
    start: (client, dataset) => client.start(definition({ dataset })),
    collect() {},
    async verify({ state, message, rows }) {
      expect({ state, message, rows }).toEqual({
        state: 'COMPLETED',
        message: '',
        rows: { total: ROWS, succeeded: ROWS - refused.length, rejected: refused.length },
      });
      await table.verify(IDS.filter((id) => !refused.includes(id)));
    },
    [Symbol.dispose]() {
      table.close();
      target.stop();
    },
  };
}
