import type { OnModuleDestroy } from '@nestjs/common';
import { setMaxListeners } from 'node:events';
import type { Log } from '../log';
import { every } from '../timing';

/** A kind of background work. A task is only an id: what is to be done, and whether it still is, is in the store. */
export interface TaskKind {
  name: string;
  concurrency: number;
  /** Must be safe to repeat. A task that throws is dispatched again by the next sweep. */
  perform(id: string, context: TaskContext): Promise<'again' | void>;
  /** The id of every task that this process may work on and that is not finished. */
  unfinished(): Promise<string[]>;
}

export interface TaskContext {
  /** Aborts when the process is shutting down. */
  signal: AbortSignal;
  /** Whether other tasks are waiting for a turn. Return 'again' to go to the back of the queue. */
  othersWaiting: () => Promise<boolean>;
}

export interface Queue {
  /** Ignores ids that are already waiting or active. */
  add(ids: string[]): Promise<void>;
  waiting(): Promise<number>;
  /** Takes no more tasks, and waits for the active ones. */
  close(): Promise<void>;
}

export type Perform = (id: string) => Promise<'again' | void>;

/** Hands tasks to workers, in this process or across a cluster. */
export abstract class Dispatcher implements OnModuleDestroy {
  protected abstract readonly sweepMs: number;
  private readonly queues = new Map<string, Queue>();
  private readonly sweeps: (() => Promise<void>)[] = [];
  private readonly shutdown = new AbortController();

  constructor(protected readonly log: Log) {
    setMaxListeners(0, this.shutdown.signal);
  }

  protected abstract open(name: string, concurrency: number, perform: Perform): Queue;

  /** Starts working on tasks of this kind. */
  serve(kind: TaskKind): void {
    const context = { signal: this.shutdown.signal, othersWaiting: async () => (await queue.waiting()) > 0 };
    const queue = this.open(kind.name, kind.concurrency, (id) =>
      kind.perform(id, context).catch((error: unknown) => {
        if (!context.signal.aborted) this.log.failure('task failed', error, { queue: kind.name, task: id });
      }),
    );
    this.queues.set(kind.name, queue);
    this.sweeps.push(
      every(
        this.sweepMs,
        async () => queue.add(await kind.unfinished()),
        (error) => this.log.failure('sweep failed', error, { queue: kind.name }),
      ),
    );
  }

  /** Call it after committing the task's row. It cannot fail, since the sweep finds whatever it loses. */
  dispatch(name: string, ids: string[]): void {
    this.queues
      .get(name)
      ?.add(ids)
      .catch((error: unknown) => this.log.failure('dispatch failed', error, { queue: name }));
  }

  async depths(): Promise<[queue: string, waiting: number][]> {
    return Promise.all([...this.queues].map(async ([name, queue]) => [name, await queue.waiting()]));
  }

  async onModuleDestroy(): Promise<void> {
    const closed = [...this.queues.values()].map((queue) => queue.close());
    this.shutdown.abort();
    await Promise.all([...closed, ...this.sweeps.map((stop) => stop())]);
  }
}
