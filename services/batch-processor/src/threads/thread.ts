import { parentPort } from 'node:worker_threads';
import { processorNamed, processorOf } from '../processors/processors';
import { type Assignment, type Forecast, workAt } from './messages';

/** The entry point of a worker thread. */
parentPort?.on('message', (message: Assignment | Forecast) => {
  if (typeof message === 'string') return void processorNamed(message);
  const processor = processorOf(message.open.job!);
  if ('start' in processor) workAt(message.port, (send) => processor.start(message.open, send));
});
