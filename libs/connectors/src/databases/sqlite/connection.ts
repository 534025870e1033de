import Sqlite from 'better-sqlite3';
import { setImmediate } from 'node:timers/promises';
import { messageOf, Refusal } from '#platform/errors';
import { isLocked } from '#platform/library-errors';
import { pause } from '#platform/timing';
import { onAbort } from '#platform/waiting';
import { SILENT_WAIT_MS, type Complain, type OnWait } from '../driver/database';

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
    private readonly onWait?: OnWait,
  ) {
    this.watch = onAbort(signal, () => (this.ending ??= signal.reason));
  }

  /** Lets the event loop turn, then does some work, and does it again for as long as the file is locked. */
  async slice<T>(work: (sqlite: Sqlite.Database) => T): Promise<T> {
    const began = Date.now();
    for (await setImmediate(); ; await pause(10)) {
      if (this.ending) throw this.ending;
      const done = this.attempt(work);
      if (done) {
        await this.onWait?.(undefined);
        return done.value;
      }
      const waited = Date.now() - began;
      if (waited > BUSY_PATIENCE_MS) throw this.complain('another connection is keeping the file locked.', true);
      if (waited > SILENT_WAIT_MS) await this.onWait?.('another connection to unlock the SQLite file');
    }
  }

  /** Any later slice throws the reason. */
  close(reason?: Error): void {
    this.ending ??= reason;
    this.watch[Symbol.dispose]();
    this.sqlite.close();
  }

  /** Undefined if the file is locked. */
  private attempt<T>(work: (sqlite: Sqlite.Database) => T): { value: T } | undefined {
    try {
      return { value: work(this.sqlite) };
    } catch (error) {
      if (isLocked(error)) return undefined;
      throw error instanceof Refusal ? error : this.complain(`${messageOf(error)}.`);
    }
  }
}
