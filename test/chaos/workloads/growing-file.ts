import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { collect } from '../../support/collect';
import { customers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { openTable } from '../loaded-table';

const ROWS = 150;
const IDS = Array.from({ length: ROWS }, (_, i) => i + 1);

export const needsServer = true;

/** A logger appends to a watched file, in pieces that end anywhere. Each firing calls a service and loads a table. */
export async function prepare(folder, trial) {
  const random = trial.random.fork('workload');
  const input = customers(ROWS);
  const inbox = join(folder, 'inbox');
  let written = 0;
  const log = (length) => appendFileSync(join(inbox, 'log.csv'), input.slice(written, (written += length)));
  mkdirSync(inbox);
  log(Math.floor(input.length / 3));

  const table = await openTable(folder, trial);
  const target = Object.assign(await startTarget(), {
    async before() {
      // More than a row for each call, so that the file is never used up before it is whole.
      if (written < input.length) log(random.between(25, 40));
      trial.reach('processing');
      await setTimeout(trial.troubled ? 600 : 40);
    },
  });
  const job = {
    name: trial.name,
    grpc: target.grpc,
    output: table.output,
    commitInterval: 5,
    concurrency: 6,
    triggers: [{ folder: { path: inbox, settle: { nanos: 50e6 } } }],
  };

  async function ended(client) {
    const firings = await collect(client.definitions.firings({ trigger: job.name }));
    const settled = firings.filter(
      ({ state, retryTime }) => state === 'COMPLETED' || (state === 'FAILED' && !retryTime),
    );
    const done = settled.some(({ state }) => state === 'FAILED') || sum(settled) >= ROWS;
    return done && { firings, runs: await collect(client.runs({ name: job.name })) };
  }

  return {
    input,
    async start(client) {
      await client.definitions.apply(job);
      return { result: () => until('every row has been fired', () => ended(client), 290_000) };
    },
    collect() {},
    async verify({ firings, runs }) {
      expect(firings.filter(({ state }) => state !== 'COMPLETED')).toEqual([]);
      expect(new Set(runs.map(({ id }) => id))).toEqual(new Set(firings.map(({ run }) => run)));
      // A key belongs to one run, so a row that started two would have two.
      expect({ rows: sum(firings), keys: new Set(target.calls.map(({ key }) => key)).size }).toEqual({
        rows: ROWS,
        keys: ROWS,
      });
      await table.verify(IDS);
    },
    [Symbol.dispose]() {
      table.close();
      target.stop();
    },
  };
}

function sum(firings) {
  return firings.reduce((total, { rows }) => total + rows, 0);
}
