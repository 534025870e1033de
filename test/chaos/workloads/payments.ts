import { setTimeout } from 'node:timers/promises';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { OutputFolder } from '../output-folder';

const PARTITIONS = 2;
const ROWS = 240;

/** Calls a service that ignores keys, with `atMostOnce`. Its log must show no row twice. */
export async function prepare(folder, trial) {
  const random = trial.random.fork('workload');
  const concurrency = random.between(2, 3);
  const latencies = Array.from({ length: ROWS }, () => random.between(10, 40));
  const files = new OutputFolder(folder, () => trial.reach('delivery'));
  const target = await startTarget({
    async before({ id }) {
      trial.reach('processing');
      await setTimeout(latencies[id - 1] * (trial.troubled ? 15 : 1));
    },
  });
  const definition = (input) => ({
    name: trial.name,
    input,
    grpc: target.grpc,
    output: { file: files.output },
    rejects: { file: files.rejects },
    partition: { fixedCount: PARTITIONS },
    atMostOnce: true,
    concurrency,
  });

  return {
    input: customers(ROWS),
    definition,
    start: (client, dataset) => client.start(definition({ dataset })),
    collect: () => files.collect(),
    verify({ state, rows }) {
      const called = target.calls.map(({ id }) => id);
      expect(called.filter((id, at) => called.indexOf(id) < at)).toEqual([]);
      expect({ state, results: rows.succeeded + rows.rejected }).toEqual({ state: 'COMPLETED', results: ROWS });
      expect(rows.rejected).toBeLessThanOrEqual(trial.crashes * PARTITIONS * 3 * concurrency);

      const inDoubt = [...(files.collected.rejects ?? '').matchAll(/^(\d+),.*,IN_DOUBT,/gm)].map(([, id]) =>
        Number(id),
      );
      expect(inDoubt).toHaveLength(rows.rejected);
      const output = scoredCustomers(ROWS)
        .split('\n')
        .filter((_, id) => !inDoubt.includes(id));
      files.verify({ output: output.join('\n'), rejects: files.collected.rejects });
    },
    [Symbol.dispose]() {
      files.close();
      target.stop();
    },
  };
}
