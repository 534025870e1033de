import { MessageChannel, type MessagePort } from 'node:worker_threads';
import type { ProcessRequest_Open } from '#contracts/batch_processor';
import type { Assignment, FromThread, ToThread } from '../../../targets/partition-port';
import type { PartitionWorker, Send } from '../../../targets/processor';
import type { Findings, HandlerHost } from '../host';

/** Runs a closure's partitions where the closure is: on the thread of the program that embeds these services. */
export class ClosureHost implements HandlerHost {
  /** @param program leads to `serveClosures`. */
  constructor(private readonly program: MessagePort) {}

  start(open: ProcessRequest_Open, send: Send): PartitionWorker {
    const { port1: port, port2 } = new MessageChannel();
    this.program.postMessage({ open, port: port2 } satisfies Assignment, [port2]);
    port.on('message', (message: FromThread) => (message === 'end' ? port.close() : send(message)));
    const ended = new Promise<void>((resolve) => port.once('close', resolve));
    return {
      receive: (request) => port.postMessage(request satisfies ToThread),
      endInput: () => port.postMessage('end' satisfies ToThread),
      stop: () => port.close(),
      run: () => ended,
    };
  }

  async close(): Promise<Findings> {
    return {};
  }
}
