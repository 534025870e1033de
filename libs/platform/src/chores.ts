import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { setMaxListeners } from 'node:events';
import { Log } from './log';
import { pause } from './timing';

const AFTER_FAILURE_MS = 1000;

/** The signal aborts when the process is shutting down. */
type Chore = (shutdown: AbortSignal) => Promise<void>;

/** The work that a module does in the background of every process. Shutting down waits for what is under way. */
@Injectable()
export class Chores implements OnModuleDestroy {
  private readonly shutdown = new AbortController();
  private readonly underWay = new Set<Promise<void>>();

  constructor(private readonly log: Log) {
    setMaxListeners(0, this.shutdown.signal);
  }

  /** Does the chore now, and again `ms` after each time it ends. */
  repeat(what: string, ms: number, chore: Chore): void {
    void this.once(what, async (shutdown) => {
      do await this.once(what, chore);
      while (await pause(ms, shutdown));
    });
  }

  /** Never rejects. A failure is logged and followed by a rest, so that no loop spins on it. */
  once(what: string, chore: Chore, fields?: object): Promise<void> {
    const { signal } = this.shutdown;
    const done = chore(signal)
      .catch(async (error: unknown) => {
        if (!signal.aborted) this.log.failure(`${what} failed`, error, fields);
        await pause(AFTER_FAILURE_MS, signal);
      })
      .finally(() => this.underWay.delete(done));
    this.underWay.add(done);
    return done;
  }

  async onModuleDestroy(): Promise<void> {
    this.shutdown.abort();
    while (this.underWay.size > 0) await Promise.all(this.underWay);
  }
}
