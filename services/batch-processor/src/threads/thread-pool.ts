import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { join } from 'node:path';
import { MessageChannel, Worker, type MessagePort } from 'node:worker_threads';
import type { ProcessRequest, ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import { Config } from '#platform/config';
import { InvalidError, UnavailableError } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { Log } from '#platform/log';
import { Wakeup, Mailbox, onAbort } from '#platform/waiting';
import { kindOf } from '#job/kinds/kinds';
import { openTokenPort } from '../auth/shared-tokens';
import { processorNamed, processorOf } from '../processors/processors';
import { Tools } from '../processors/tools';
import { type Assignment, type FromThread, type ToThread, refuseAt, workAt } from '../targets/partition-port';

/** Room for new objects. More of it makes calls a little cheaper, which a thread that works alone can afford. */
const YOUNG_MB = 24;

interface Thread {
  worker: Worker;
  partitions: number;
  /** Whose partitions those are: the execution of a script or an adaptive job, or "" for all others. */
  tenant: string;
  /** A script that was abandoned may still be blocking it. */
  retired: boolean;
}

/**
 * Spreads partitions over worker threads, so that the thread that serves gRPC only passes bytes along. A script
 * blocks its thread, so it shares one only with other partitions of its own run.
 */
@Injectable()
export class ThreadPool implements OnModuleDestroy {
  private readonly threads = new Set<Thread>();
  /** One for each partition, wherever it runs. */
  private readonly ports = new Set<MessagePort>();
  private readonly partitionEnded = new Wakeup();
  private closing = false;

  constructor(
    private readonly config: Config,
    private readonly peers: Peers,
    private readonly log: Log,
    private readonly tools: Tools,
  ) {}

  warmUp(kind: string, partitions: number): void {
    if (this.closing || !('start' in (processorNamed(kind) ?? {}))) return;
    const wanted = Math.min(partitions, this.config.threads);
    while (this.threads.size < wanted) this.spawn(wanted === 1 ? 2 * YOUNG_MB : YOUNG_MB);
    for (const { worker } of this.idle.slice(0, wanted)) worker.postMessage(kind);
  }

  process(requests: AsyncIterable<ProcessRequest>, signal: AbortSignal): AsyncIterable<ProcessResponse> {
    if (this.closing) throw new UnavailableError('This batch-processor is shutting down.');
    return this.relay(requests, signal);
  }

  /** Partitions end early but cleanly, so whoever takes them over repeats no call. */
  async onModuleDestroy(): Promise<void> {
    this.closing = true;
    for (const port of this.ports)
      port.postMessage({
        stop: { finishRetries: false, outage: false, handover: true },
        keySeeds: {},
      } satisfies ToThread);
    await this.partitionEnded.until(() => this.ports.size === 0);
    await Promise.all([...this.threads].map(({ worker }) => worker.terminate()));
  }

  private get idle(): Thread[] {
    return [...this.threads].filter(({ partitions }) => partitions === 0);
  }

  private async *relay(requests: AsyncIterable<ProcessRequest>, signal: AbortSignal): AsyncGenerator<ProcessResponse> {
    const stream = requests[Symbol.asyncIterator]();
    const first = await stream.next();
    const open = first.done ? undefined : first.value.open;
    if (!open?.job) throw new InvalidError('The first message must be `open`, with a job.');
    if (this.closing) throw new UnavailableError('This batch-processor is shutting down.');

    const { port1: port, port2 } = new MessageChannel();
    using _worker = this.assign(open, port2, signal);
    this.ports.add(port);

    const responses = new Mailbox<ProcessResponse>();
    port.on('message', (message: FromThread) => (message === 'end' ? responses.end() : responses.push(message)));
    port.on('close', () => responses.end(new UnavailableError('A worker thread died.')));
    using _ = onAbort(signal, () => responses.end(signal.reason));
    void forward({ [Symbol.asyncIterator]: () => stream }, port).catch((error: unknown) => responses.end(error));
    try {
      yield* responses;
    } finally {
      port.close();
      this.ports.delete(port);
      this.partitionEnded.wake();
    }
  }

  /** Has the partition worked on at the other end of its port. Dispose of the result when it has ended. */
  private assign(open: ProcessRequest_Open, port: MessagePort, signal: AbortSignal): Disposable | undefined {
    const processor = processorOf(open.job!);
    if ('host' in processor) {
      try {
        workAt(port, (send) => processor.host(open, send, this.tools));
      } catch (error) {
        if (!(error instanceof InvalidError)) throw error;
        refuseAt(port, error.message);
      }
      return undefined;
    }
    const thread = this.threadFor(open);
    thread.worker.postMessage({ open, port } satisfies Assignment, [port]);
    thread.partitions++;
    return {
      [Symbol.dispose]: () => {
        thread.partitions--;
        thread.retired ||= thread.tenant !== '' && signal.aborted;
        this.dismissIfSpare(thread);
      },
    };
  }

  private threadFor({ job, executionId }: ProcessRequest_Open): Thread {
    const tenant = kindOf(job!).work === 'script' || job?.adaptive ? executionId : '';
    const usable = [...this.threads].filter(({ retired }) => !retired);
    const own = usable.filter((thread) => thread.tenant === tenant).sort((a, b) => a.partitions - b.partitions);
    // Partitions that find their concurrency together must be on one thread.
    if (job?.adaptive && own[0]) return own[0];
    const idle = [...own, ...usable].find(({ partitions }) => partitions === 0);
    const thread = idle ?? (own.length >= this.config.threads ? own[0]! : this.spawn());
    thread.tenant = tenant;
    return thread;
  }

  private dismissIfSpare(thread: Thread): void {
    if (thread.partitions > 0 || !(thread.retired || this.idle.length > this.config.threads)) return;
    this.threads.delete(thread);
    void thread.worker.terminate();
  }

  private spawn(youngMb = YOUNG_MB): Thread {
    const tokens = openTokenPort();
    const worker = new Worker(join(__dirname, 'thread.js'), {
      workerData: { scheduler: this.peers.scheduler, tokens },
      transferList: [tokens],
      resourceLimits: { maxYoungGenerationSizeMb: youngMb },
    });
    const thread = { worker, partitions: 0, tenant: '', retired: false };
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
