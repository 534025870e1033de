import Sqlite from 'better-sqlite3';
import { setImmediate } from 'node:timers/promises';
import { codeOf, messageOf, Refusal } from '#platform/errors';
import { pause } from '#platform/timing';
import { onAbort } from '#platform/waiting';
import type { Complain } from '../database';

export const ROWS_PER_SLICE = 2000;
const BUSY_PATIENCE_MS = 30_000;

/** SQLite works on the calling thread, so it is given its work in slices, and never waits for a lock itself. */
export class Connection {
  private readonly watch: Disposable;
  private ending?: unknown;

  constructor(
    private readonly sqlite: Sqlite.Database,
    private readonly complain: Complain,
    signal: AbortSignal,
  ) {
    this.watch = onAbort(signal, () => (this.ending ??= signal.reason));
  }

  /** Lets the event loop turn, then does some work, and does it again for as long as the file is locked. */
  async slice<T>(work: (sqlite: Sqlite.Database) => T): Promise<T> {
    const deadline = Date.now() + BUSY_PATIENCE_MS;
    for (await setImmediate(); ; await pause(10)) {
      if (this.ending) throw this.ending;
      try {
        return work(this.sqlite);
      } catch (error) {
        if (error instanceof Refusal) throw error;
        if (!String(codeOf(error)).startsWith('SQLITE_BUSY')) throw this.complain(`${messageOf(error)}.`);
        if (Date.now() > deadline) throw this.complain('another connection is keeping the file locked.', true);
      }
    }
  }

  /** Any later slice throws the reason. */
  close(reason?: Error): void {
    this.ending ??= reason;
    this.watch[Symbol.dispose]();
    this.sqlite.close();
  }
}
