import { parentPort, type MessagePort } from 'node:worker_threads';
import { Partition } from '../calling/partition';
import type { FromThread, ToThread } from './messages';

/** The entry point of a worker thread. Each message is the port of one partition. */
parentPort?.on('message', (port: MessagePort) => {
  const send = (message: FromThread): void => port.postMessage(message);
  const partition = new Partition(send);
  port.on('message', (message: ToThread) => (message === 'end' ? partition.endInput() : partition.receive(message)));
  port.on('close', () => partition.stop());
  void partition.run().then(() => send('end'));
});
