import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { join } from 'node:path';
import { MessageChannel, Worker, type MessagePort } from 'node:worker_threads';
import type { ProcessRequest, ProcessResponse } from '#contracts/batch_processor';
import { Config } from '#platform/config';
import { UnavailableError } from '#platform/errors';
import { Log } from '#platform/log';
import { Bell, Mailbox, onAbort } from '#platform/waiting';
import type { FromThread, ToThread } from './messages';

interface Thread {
  worker: Worker;
  /** One for each partition that it is working on. */
  ports: Set<MessagePort>;
}

/** Spreads partitions over worker threads, so that the thread that serves gRPC only passes bytes along. */
@Injectable()
export class ThreadPool implements OnModuleInit, OnModuleDestroy {
  private readonly threads = new Set<Thread>();
  private readonly partitionEnded = new Bell();
  private closing = false;

  constructor(
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  /** The first thread warms up while the input is being read. */
  onModuleInit(): void {
    this.spawn();
  }

  process(requests: AsyncIterable<ProcessRequest>, signal: AbortSignal): AsyncIterable<ProcessResponse> {
    if (this.closing) throw new UnavailableError('This batch-processor is shutting down.');
    return this.relay(this.leastBusy(), requests, signal);
  }

  /** Partitions end early but cleanly, so whoever takes them over repeats no call. */
  async onModuleDestroy(): Promise<void> {
    this.closing = true;
    const ports = (): MessagePort[] => [...this.threads].flatMap((thread) => [...thread.ports]);
    for (const port of ports()) port.postMessage({ stop: { finishRetries: false } } satisfies ToThread);
    await this.partitionEnded.until(() => ports().length === 0);
    await Promise.all([...this.threads].map(({ worker }) => worker.terminate()));
  }

  private async *relay(
    thread: Thread,
    requests: AsyncIterable<ProcessRequest>,
    signal: AbortSignal,
  ): AsyncGenerator<ProcessResponse> {
    const { port1: port, port2 } = new MessageChannel();
    thread.worker.postMessage(port2, [port2]);
    thread.ports.add(port);

    const responses = new Mailbox<ProcessResponse>();
    port.on('message', (message: FromThread) => (message === 'end' ? responses.end() : responses.push(message)));
    port.on('close', () => responses.end(new UnavailableError('A worker thread died.')));
    using _ = onAbort(signal, () => responses.end(signal.reason));
    void forward(requests, port).catch((error: unknown) => responses.end(error));
    try {
      yield* responses;
    } finally {
      port.close();
      thread.ports.delete(port);
      this.partitionEnded.ring();
    }
  }

  private leastBusy(): Thread {
    const [best] = [...this.threads].toSorted((a, b) => a.ports.size - b.ports.size);
    return best && (best.ports.size === 0 || this.threads.size >= this.config.threads) ? best : this.spawn();
  }

  private spawn(): Thread {
    const worker = new Worker(join(__dirname, 'thread.js'), { resourceLimits: { maxYoungGenerationSizeMb: 24 } });
    const thread = { worker, ports: new Set<MessagePort>() };
    worker.on('error', (error) => this.log.failure('worker thread died', error));
    worker.on('exit', () => this.threads.delete(thread));
    this.threads.add(thread);
    return thread;
  }
}

async function forward(requests: AsyncIterable<ProcessRequest>, port: MessagePort): Promise<void> {
  for await (const request of requests) port.postMessage(request satisfies ToThread);
  port.postMessage('end' satisfies ToThread);
}
