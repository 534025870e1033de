import { parentPort } from 'node:worker_threads';
import { preload, processorOf } from '../processors/processors';
import type { Assignment, Forecast, FromThread, ToThread } from './messages';

/** The entry point of a worker thread. */
parentPort?.on('message', (message: Assignment | Forecast) => {
  if (typeof message === 'string') preload(message);
  else takeOn(message);
});

function takeOn({ open, port }: Assignment): void {
  const send = (message: FromThread): void => port.postMessage(message);
  const partition = processorOf(open.job!).start(open, send);
  port.on('message', (message: ToThread) => (message === 'end' ? partition.endInput() : partition.receive(message)));
  port.on('close', () => partition.stop());
  void partition.run().then(() => send('end'));
}
