import { parentPort } from 'node:worker_threads';
import { Partition } from '../calling/partition';
import type { Assignment, Forecast, FromThread, ToThread } from './messages';

/** The entry point of a worker thread. */
parentPort?.on('message', (message: Assignment | Forecast) => {
  if (typeof message === 'string') warmUp(message);
  else takeOn(message);
});

function takeOn({ open, port }: Assignment): void {
  const send = (message: FromThread): void => port.postMessage(message);
  const partition = open.job?.script ? new (scripts().ScriptPartition)(open, send) : new Partition(open, send);
  port.on('message', (message: ToThread) => (message === 'end' ? partition.endInput() : partition.receive(message)));
  port.on('close', () => partition.stop());
  void partition.run().then(() => send('end'));
}

function warmUp(forecast: Forecast): void {
  if (forecast === 'GRPC') require('../processors/grpc/grpc-protocol');
  if (forecast === 'HTTP') require('../processors/http/http-protocol');
  if (forecast === 'SCRIPT') scripts();
}

/** Only script jobs pay for loading QuickJS. */
function scripts() {
  return require('../processors/script/script-partition') as typeof import('../processors/script/script-partition');
}
