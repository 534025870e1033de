import Sqlite from 'better-sqlite3';
import { setImmediate } from 'node:timers/promises';
import { messageOf, Refusal } from '#platform/errors';
import { isLocked } from '#platform/library-errors';
import { pause } from '#platform/timing';
import { onAbort } from '#platform/waiting';
import { SILENT_WAIT_MS, type Complain, type OnWait } from '../driver/database';
import type { Sql } from '../driver/sql';
import { SQLITE } from './dialect';

export const ROWS_PER_SLICE = 2000;
const DELETES_PER_SLICE = 20_000;
const BUSY_PATIENCE_MS = 30_000;

/** SQLite works on the calling thread, so it is given its work in slices, and never waits for a lock itself. */
export class Connection implements Sql {
  readonly dialect = SQLITE;
  readonly ownPrefix = '';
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

  query<T>(sql: string, values: unknown[] = []): Promise<T[]> {
    return this.slice((sqlite) => sqlite.prepare(sql).all(numbered(values)) as T[]);
  }

  execute(sql: string, values: unknown[] = []): Promise<number> {
    return this.slice((sqlite) => sqlite.prepare(sql).run(numbered(values)).changes);
  }

  async deleteAll(from: string): Promise<void> {
    // A row may refer to one of an earlier slice.
    await this.execute('PRAGMA defer_foreign_keys = ON');
    while (await this.execute(`DELETE FROM ${from} LIMIT ${DELETES_PER_SLICE}`));
  }

  insertNumbered(sql: string, values: unknown[]): Promise<number> {
    return this.slice((sqlite) => Number(sqlite.prepare(sql).run(numbered(values)).lastInsertRowid));
  }

  async ensure(statements: string[]): Promise<void> {
    await this.slice((sqlite) => sqlite.transaction(() => sqlite.exec(statements.join(';'))).immediate());
  }

  /** Lets the event loop turn, then does some work, and does it again for as long as the file is locked. */
  async slice<T>(work: (sqlite: Sqlite.Database) => T): Promise<T> {
    const began = Date.now();
    for (await setImmediate(); ; await pause(10)) {
      if (this.ending) throw this.ending;
      let value;
      try {
        value = work(this.sqlite);
      } catch (error) {
        if (!isLocked(error)) throw error instanceof Refusal ? error : this.complain(`${messageOf(error)}.`);
        const waited = Date.now() - began;
        if (waited > BUSY_PATIENCE_MS) throw this.complain('another connection is keeping the file locked.', true);
        if (waited > SILENT_WAIT_MS) await this.onWait?.('another connection to unlock the SQLite file');
        continue;
      }
      await this.onWait?.(undefined);
      return value;
    }
  }

  /** Does some work for each of the rows, a slice at a time. After a lock, it goes on with the row that met it. */
  async forEach<Row>(rows: Row[], work: (row: Row, index: number) => void): Promise<void> {
    for (let index = 0; index < rows.length;) {
      const end = Math.min(index + ROWS_PER_SLICE, rows.length);
      await this.slice(() => {
        for (; index < end; index++) work(rows[index]!, index);
      });
    }
  }

  /** Any later slice throws the reason. */
  close(reason?: Error): void {
    this.ending ??= reason;
    this.watch[Symbol.dispose]();
    this.sqlite.close();
  }
}

/** To SQLite, `$1` is a parameter whose name is 1. */
export function numbered(values: unknown[]): object {
  return Object.fromEntries(values.map((value, i) => [i + 1, value]));
}
