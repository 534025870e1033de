import { within } from '#platform/timing';
import { SILENT_WAIT_MS, type OnWait } from '../driver/database';
import type { Sql } from '../driver/sql';

// It leaves out the blocker's statement, which may hold values that the users of a run should not see.
const BLOCKER = `
  SELECT pid, usename AS user, application_name AS application,
    (SELECT relation::regclass::text FROM pg_locks WHERE pid = $1 AND NOT granted) AS table
  FROM pg_stat_activity WHERE pid = ANY (pg_blocking_pids($1)) ORDER BY xact_start LIMIT 1`;

interface Blocker {
  pid: number;
  user: string | null;
  application: string;
  table: string | null;
}

/** Finds out what keeps a server process's slow statements waiting, which only another connection can ask. */
export class LockWatch {
  constructor(
    private readonly pid: number,
    private readonly openAnother: () => Promise<Sql & { close(): Promise<void> }>,
    private readonly onWait: OnWait,
  ) {}

  async during<T>(statement: Promise<T>): Promise<T> {
    const ended = Promise.allSettled([statement]).then(() => true);
    while (!(await within(SILENT_WAIT_MS, ended, false))) {
      // The statement must not fail because the server has no second connection to spare.
      await this.onWait(await this.obstacle().catch(() => undefined));
    }
    await this.onWait(undefined);
    return statement;
  }

  private async obstacle(): Promise<string | undefined> {
    const connection = await this.openAnother();
    const [blocker] = await connection.query<Blocker>(BLOCKER, [this.pid]).finally(() => connection.close());
    if (!blocker) return undefined;
    const { pid, user, application, table } = blocker;
    const who = [user && `user ${user}`, application && `application "${application}"`].filter(Boolean).join(', ');
    return `a lock${table ? ` on ${table}` : ''}, behind PostgreSQL process ${pid}${who && ` (${who})`}`;
  }
}
