import type { MessagePort } from 'node:worker_threads';
import { type ProcessRequest, type ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import type { PartitionWorker, Send } from './processor';

/** A partition's port carries its `Process` stream as it is, and says when a side has ended. */
export type ToThread = ProcessRequest | 'end';
export type FromThread = ProcessResponse | 'end';

/** What a thread is told in order to take on a partition. */
export interface Assignment {
  open: ProcessRequest_Open;
  port: MessagePort;
}

/** Connects the worker that `start` makes to its partition's port. */
export function workAt(port: MessagePort, start: (send: Send) => PartitionWorker): void {
  const send = (message: FromThread): void => port.postMessage(message);
  const worker = start(send);
  port.on('message', (message: ToThread) => (message === 'end' ? worker.endInput() : worker.receive(message)));
  port.on('close', () => worker.stop());
  void worker.run().then(() => send('end'));
}

/** Ends the partition's try with this fault, and takes none of its rows. */
export function refuseAt(port: MessagePort, fault: string): void {
  for (const message of [ProcessResponse.create({ fault }), 'end'] satisfies FromThread[]) port.postMessage(message);
}
