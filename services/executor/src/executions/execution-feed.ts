import { Injectable, type OnModuleInit } from '@nestjs/common';
import { In } from 'typeorm';
import { Chores } from '#platform/chores';
import { inParts } from '#platform/in-parts';
import { Store } from '#platform/store/store';
import { ExecutionRecord } from './records';

const POLL_MS = 250;
const IDS_PER_QUERY = 1000;

type Listener = (execution: ExecutionRecord) => void;

/** Tells listeners when an execution changes: at once if this process changed it, else within a poll. */
@Injectable()
export class ExecutionFeed implements OnModuleInit {
  /** For each execution, its listeners and the version that each has seen. */
  private readonly watched = new Map<string, Map<Listener, number>>();

  constructor(
    private readonly store: Store,
    private readonly chores: Chores,
  ) {}

  /** Listens for versions after this one. */
  subscribe({ id, version }: ExecutionRecord, listener: Listener): Disposable {
    const listeners = this.watched.get(id) ?? new Map<Listener, number>();
    this.watched.set(id, listeners.set(listener, version));
    return {
      [Symbol.dispose]: () => {
        listeners.delete(listener);
        if (listeners.size === 0) this.watched.delete(id);
      },
    };
  }

  publish(execution: ExecutionRecord): void {
    const listeners = this.watched.get(execution.id);
    for (const [listener, seen] of listeners ?? []) {
      if (seen >= execution.version) continue;
      listeners?.set(listener, execution.version);
      listener(execution);
    }
  }

  onModuleInit(): void {
    this.chores.repeat('polling executions', POLL_MS, () => this.poll());
  }

  private async poll(): Promise<void> {
    for (const ids of inParts([...this.watched.keys()], IDS_PER_QUERY)) {
      const where = { id: In(ids) };
      const changed = await this.store.read(async (db) => {
        const versions = await db.find(ExecutionRecord, { select: { id: true, version: true }, where });
        const news = versions.filter(
          ({ id, version }) => version > Math.min(...(this.watched.get(id)?.values() ?? [])),
        );
        return news.length > 0 ? db.findBy(ExecutionRecord, { id: In(news.map(({ id }) => id)) }) : [];
      });
      for (const execution of changed) this.publish(execution);
    }
  }
}
