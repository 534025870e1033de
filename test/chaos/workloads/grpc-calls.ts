import { status } from '@grpc/grpc-js';
import { setTimeout } from 'node:timers/promises';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { OutputFolder } from '../output-folder';

const PARTITIONS = 3;
const PARTITION_CALLS = 60;
const CALLS = PARTITIONS * PARTITION_CALLS;

/** Calls a slow gRPC service, row by row or in batches. It refuses a few calls, so there are an output and rejects. */
export async function prepare(folder, trial) {
  const random = trial.random.fork('workload');
  const size = random.between(0, 1) === 0 ? 1 : random.between(2, 7);
  const [commitInterval, concurrency] = [random.between(4 * size, 10 * size), random.between(2, 3)];
  const batches = Array.from({ length: CALLS }, (_, call) =>
    Array.from({ length: size }, (_, i) => call * size + i + 1),
  );
  const total = CALLS * size;
  /** Each refused row, to the first of its call. */
  const refused = new Map(
    batches.filter(() => random.between(1, 20) === 1).flatMap((ids) => ids.map((id) => [id, ids[0]])),
  );
  const latencies = new Map(batches.map(([id]) => [id, random.between(10, 80)]));

  const files = new OutputFolder(folder, () => trial.reach('delivery'));
  const target = await startSlowService(trial, latencies, refused);
  const definition = (input) => ({
    name: trial.name,
    input,
    ...(size === 1 ? { grpc: target.grpc } : { grpc: target.batched, batch: { size } }),
    output: { file: files.output },
    rejects: { file: files.rejects },
    partition: { fixedSize: PARTITION_CALLS * size },
    maxFailures: refused.size,
    commitInterval,
    concurrency,
  });

  return {
    input: customers(total),
    definition,
    start: (client, dataset) => client.start(definition({ dataset })),
    collect: () => files.collect(),
    verify({ state, message, rows }) {
      expect({ state, message, rows }).toEqual({
        state: 'COMPLETED',
        message: '',
        rows: { total, succeeded: total - refused.size, rejected: refused.size },
      });
      files.verify(expectedFiles(total, refused));
      expectOneKeyForEach(batches, target.calls);
      expectRepeatsWithin(trial.crashes * (Math.ceil(commitInterval / size) + concurrency - 1), size, target.calls);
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
      await setTimeout(latencies.get(id) * (trial.troubled ? 15 : 1));
      if (refused.has(id)) throw { code: status.INVALID_ARGUMENT, details: `no shop ${id}` };
    },
  });
}

function expectedFiles(total, refused) {
  const inputLines = customers(total).split('\n');
  const rejects = [...refused].map(([id, first]) => `${inputLines[id]},${id + 1},INVALID_ARGUMENT,no shop ${first}\n`);
  const outputLines = scoredCustomers(total).split('\n');
  return {
    output: outputLines.filter((_, id) => !refused.has(id)).join('\n'),
    rejects: `${inputLines[0]},_line,_code,_error\n${rejects.join('')}`,
  };
}

function expectOneKeyForEach(batches, calls) {
  const distinct = (of) => new Set(calls.map(of));
  expect(distinct(({ ids }) => ids.join())).toEqual(new Set(batches.map((ids) => ids.join())));
  expect({
    keys: distinct(({ key }) => key).size,
    pairs: distinct(({ id, key }) => `${id} ${key}`).size,
  }).toEqual({ keys: CALLS, pairs: CALLS });
}

function expectRepeatsWithin(allowed, size, calls) {
  for (let partition = 1; partition <= PARTITIONS; partition++) {
    const repeats =
      calls.filter(({ id }) => Math.ceil(id / size / PARTITION_CALLS) === partition).length - PARTITION_CALLS;
    if (repeats > allowed)
      throw new Error(`Partition ${partition} repeated ${repeats} calls, and may repeat ${allowed}.`);
  }
}
