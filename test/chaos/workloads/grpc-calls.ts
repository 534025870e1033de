import { status } from '@grpc/grpc-js';
import { setTimeout } from 'node:timers/promises';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { OutputFolder } from '../output-folder';

const PARTITIONS = 3;
const PARTITION_ROWS = 60;
const ROWS = PARTITIONS * PARTITION_ROWS;
const IDS = Array.from({ length: ROWS }, (_, i) => i + 1);

/** Calls a slow gRPC service, which refuses a few rows, and writes an output and the rejects. */
export async function prepare(folder, trial) {
  const random = trial.random.fork('workload');
  const [commitInterval, concurrency] = [random.between(4, 10), random.between(2, 3)];
  const refused = new Set(IDS.filter(() => random.between(1, 20) === 1));
  const latencies = IDS.map(() => random.between(10, 80));

  const files = new OutputFolder(folder, () => trial.reach('delivery'));
  const target = await startSlowService(trial, latencies, refused);
  const definition = (input) => ({
    name: trial.name,
    input,
    grpc: target.grpc,
    output: { file: files.output },
    rejects: { file: files.rejects },
    partition: { fixedSize: PARTITION_ROWS },
    maxFailures: refused.size,
    commitInterval,
    concurrency,
  });

  return {
    input: customers(ROWS),
    definition,
    start: (client, dataset) => client.start(definition({ dataset })),
    collect: () => files.collect(),
    verify({ state, message, rows }) {
      expect({ state, message, rows }).toEqual({
        state: 'COMPLETED',
        message: '',
        rows: { total: ROWS, succeeded: ROWS - refused.size, rejected: refused.size },
      });
      files.verify(expectedFiles(refused));
      expectOneKeyForEachRow(target.calls);
      expectRepeatsWithin(trial.crashes * (commitInterval + concurrency - 1), target.calls);
    },
    [Symbol.dispose]() {
      files.close();
      target.stop();
    },
  };
}

async function startSlowService(trial, latencies, refused) {
  return Object.assign(await startTarget(), {
    async before({ id }) {
      trial.reach('processing');
      await setTimeout(latencies[id - 1] * (trial.troubled ? 15 : 1));
      if (refused.has(id)) throw { code: status.INVALID_ARGUMENT, details: `no shop ${id}` };
    },
  });
}

function expectedFiles(refused) {
  const inputLines = customers(ROWS).split('\n');
  const rejects = [...refused].map((id) => `${inputLines[id]},${id + 1},INVALID_ARGUMENT,no shop ${id}\n`);
  const outputLines = scoredCustomers(ROWS).split('\n');
  return {
    output: outputLines.filter((_, id) => !refused.has(id)).join('\n'),
    rejects: `${inputLines[0]},_line,_code,_error\n${rejects.join('')}`,
  };
}

function expectOneKeyForEachRow(calls) {
  const distinct = (of) => new Set(calls.map(of)).size;
  expect({
    rowsCalled: distinct(({ id }) => id),
    keys: distinct(({ key }) => key),
    pairs: distinct(({ id, key }) => `${id} ${key}`),
  }).toEqual({ rowsCalled: ROWS, keys: ROWS, pairs: ROWS });
}

function expectRepeatsWithin(allowed, calls) {
  for (let partition = 1; partition <= PARTITIONS; partition++) {
    const repeats = calls.filter(({ id }) => Math.ceil(id / PARTITION_ROWS) === partition).length - PARTITION_ROWS;
    if (repeats > allowed)
      throw new Error(`Partition ${partition} repeated ${repeats} calls, and may repeat ${allowed}.`);
  }
}
