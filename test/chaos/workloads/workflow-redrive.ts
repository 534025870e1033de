import { status } from '@grpc/grpc-js';
import { rmSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { OutputFolder } from '../output-folder';

const ROWS = 120;

/** The first node of a workflow rejects many rows. The faults strike the redrive, as it takes them through the second. */
export async function prepare(folder, trial) {
  const random = trial.random.fork('workload');
  const ids = Array.from({ length: ROWS }, (_, i) => i + 1);
  const refused = new Set(ids.filter((id) => id > 1 && random.between(0, 1) === 0));
  const [lookUp, score] = [await startTarget(), await startTarget()];
  let files;
  lookUp.before = ({ id }) => (refused.has(id) ? Promise.reject({ code: status.INVALID_ARGUMENT }) : undefined);

  const fields = customers(0).trim().split(',');
  const output = { file: `${folder}/out.csv` };
  const definition = (input) => ({
    name: trial.name,
    nodes: [
      { name: 'find', job: { input, grpc: lookUp.grpc, maxFailures: ROWS, output: { fields } } },
      {
        name: 'score',
        from: ['find'],
        job: { grpc: score.grpc, output, partition: { fixedCount: 3 }, concurrency: 2 },
      },
    ],
  });

  const callsBefore = new Map();
  function redrive(first) {
    for (const target of [lookUp, score]) {
      callsBefore.set(target, target.calls.length);
      target.before = async () => {
        trial.reach('processing');
        await setTimeout(trial.troubled ? 400 : 30);
      };
    }
    rmSync(output.file);
    files = new OutputFolder(folder, () => trial.reach('delivery'));
    return first.nodes[0].run;
  }

  async function start(client, dataset) {
    const first = await (await client.start(definition({ dataset }))).result();
    const request = { id: redrive(first), requestId: trial.name };
    await until('the redrive has begun', () => client.scheduler.redriveRun(request).catch(unlessUnavailable), 60_000);
    return client.handle(first.id);
  }

  return {
    input: customers(ROWS),
    definition,
    isWorkflow: true,
    redrive,
    start,
    collect: () => files.collect(),
    verify({ state, message, rows }) {
      expect({ state, message, rows }).toEqual({
        state: 'COMPLETED',
        message: '',
        rows: { total: 2 * ROWS, succeeded: 2 * ROWS, rejected: 0 },
      });
      files.verify({ output: scoredCustomers(ROWS), rejects: undefined });
      for (const [target, before] of callsBefore)
        expect(new Set(target.calls.slice(before).map(({ id }) => id))).toEqual(refused);
      const distinct = (of) => new Set(score.calls.map(of)).size;
      expect([distinct(({ key }) => key), distinct(({ id, key }) => `${id} ${key}`)]).toEqual([ROWS, ROWS]);
    },
    [Symbol.dispose]() {
      files?.close();
      lookUp.stop();
      score.stop();
    },
  };
}

function unlessUnavailable(error) {
  if (error.code !== status.UNAVAILABLE) throw error;
}
