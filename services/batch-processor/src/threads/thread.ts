import { parentPort } from 'node:worker_threads';
import type { ProcessRequest_Open } from '#contracts/batch_processor';
import { Partition } from '../calling/partition';
import type { Assignment, FromThread, PartitionWorker, ToThread } from './messages';

/** The entry point of a worker thread. */
parentPort?.on('message', ({ open, port }: Assignment) => {
  const send = (message: FromThread): void => port.postMessage(message);
  const partition = workerFor(open, send);
  port.on('message', (message: ToThread) => (message === 'end' ? partition.endInput() : partition.receive(message)));
  port.on('close', () => partition.stop());
  void partition.run().then(() => send('end'));
});

function workerFor(open: ProcessRequest_Open, send: (message: FromThread) => void): PartitionWorker {
  if (!open.job?.script) return new Partition(open, send);
  // Only script jobs pay for loading QuickJS.
  const { ScriptPartition } = require('../scripts/script-partition') as typeof import('../scripts/script-partition');
  return new ScriptPartition(open, send);
}
