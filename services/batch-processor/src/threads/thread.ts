import { parentPort } from 'node:worker_threads';
import { processorNamed, processorOf } from '../processors/processors';
import { type Assignment, workAt } from '../targets/partition-port';
import { usePlainAsyncBind } from './plain-async-bind';

usePlainAsyncBind();

/** The entry point of a worker thread. A string names a processor that it should load ahead of its first partition. */
parentPort?.on('message', (message: Assignment | string) => {
  if (typeof message === 'string') return void processorNamed(message);
  const processor = processorOf(message.open.job!);
  if ('start' in processor) workAt(message.port, (send) => processor.start(message.open, send));
});
