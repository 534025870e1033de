import type { Batch as EbatchRecord, ListBatchesRequest } from '#contracts/load';
import type { Sql } from './sql';
import type { TableSchema } from './tables';
import { UndoLog } from './undo-log';

const LOAD_COLUMNS = 'id, run_id AS "runId", round, ebatch, tables, delivered, outcome, loaded_at AS "loadedAt"';

export type EbatchFilter = Partial<Omit<ListBatchesRequest, 'database' | 'variables'>>;

/** Which tables a load needs besides `rowcall_loads`. */
export interface LedgerUse {
  ebatches: boolean;
  undo: boolean;
}

/** A row of `rowcall_loads`. The database does not look inside `delivered` and `outcome`. */
export interface LoadRecord {
  id: string;
  runId: string;
  round: number;
  ebatch: number | undefined;
  tables: string[];
  delivered: string;
  outcome: string;
  loadedAt: Date;
}

/** The tables in which rowcall records its loads and their ebatches, inside the user's database. */
export class Ledger {
  readonly undo: UndoLog;
  readonly tables: Record<'ebatches' | 'loads' | 'undo', string>;

  constructor(
    private readonly sql: Sql,
    private readonly describe: (table: string) => Promise<TableSchema | undefined>,
  ) {
    this.undo = new UndoLog(sql);
    this.tables = {
      ebatches: `${sql.ownPrefix}rowcall_batches`,
      loads: `${sql.ownPrefix}rowcall_loads`,
      undo: this.undo.table,
    };
  }

  /** A ledger that is older than updates has no `undo` table until one needs it. */
  async exists(table: keyof Ledger['tables'] = 'loads'): Promise<boolean> {
    return (await this.describe(this.tables[table])) !== undefined;
  }

  /** Call it outside a transaction. If the tables are there, it needs no right to create. */
  async create({ undo }: LedgerUse): Promise<void> {
    if (await this.exists()) {
      if (undo && !(await this.exists('undo'))) await this.sql.ensure(this.undo.definition());
      return;
    }
    const { serial, types } = this.sql.dialect;
    await this.sql.ensure([
      `CREATE TABLE IF NOT EXISTS ${this.tables.ebatches} (
      ebatch ${serial},
      edd_file text NOT NULL,
      edd_type text NOT NULL,
      first_load_date ${types.instant} NOT NULL,
      last_load_date ${types.instant} NOT NULL,
      row_count bigint NOT NULL DEFAULT 0,
      rollback_date ${types.instant})`,
      `CREATE TABLE IF NOT EXISTS ${this.tables.loads} (
      id text PRIMARY KEY,
      run_id text NOT NULL,
      round integer NOT NULL,
      ebatch bigint,
      tables text NOT NULL,
      delivered text NOT NULL,
      outcome text NOT NULL,
      loaded_at ${types.instant} NOT NULL)`,
      `CREATE INDEX IF NOT EXISTS rowcall_batches_edd_file ON ${this.tables.ebatches} (edd_file)`,
      `CREATE INDEX IF NOT EXISTS rowcall_loads_ebatch ON ${this.tables.loads} (ebatch)`,
      ...this.undo.definition(),
    ]);
  }

  addEbatch(eddFile: string, eddType: string): Promise<number> {
    const sql = `INSERT INTO ${this.tables.ebatches} (edd_file, edd_type, first_load_date, last_load_date) VALUES ($1, $2, $3, $3)`;
    return this.sql.insertNumbered(sql, [eddFile, eddType, now()], 'ebatch');
  }

  /** Finds and locks the newest ebatch of this name that has not been rolled back. */
  async lockEbatchNamed(eddFile: string): Promise<number | undefined> {
    const [open] = await this.sql.query<{ ebatch: number }>(
      `SELECT ebatch FROM ${this.tables.ebatches} WHERE edd_file = $1 AND rollback_date IS NULL
       ORDER BY ebatch DESC LIMIT 1 ${this.sql.dialect.forUpdate}`,
      [eddFile],
    );
    return open?.ebatch;
  }

  /** How many rows an ebatch has loaded. Undefined if there is no such ebatch, or it has been rolled back. */
  async rowsOf(ebatch: number, { lock }: { lock: boolean }): Promise<number | undefined> {
    const sql = `SELECT row_count FROM ${this.tables.ebatches} WHERE ebatch = $1 AND rollback_date IS NULL`;
    const locking = lock ? this.sql.dialect.forUpdate : '';
    return (await this.sql.query<{ row_count: number }>(`${sql} ${locking}`, [ebatch]))[0]?.row_count;
  }

  async countLoad(ebatch: number, rows: number): Promise<void> {
    const sql = `UPDATE ${this.tables.ebatches} SET row_count = row_count + $2, last_load_date = $3 WHERE ebatch = $1`;
    await this.sql.execute(sql, [ebatch, rows, now()]);
  }

  async markRolledBack(ebatch: number, date: Date): Promise<void> {
    await this.sql.execute(`UPDATE ${this.tables.ebatches} SET rollback_date = $2 WHERE ebatch = $1`, [
      ebatch,
      date.toISOString(),
    ]);
  }

  /** The batches that match the filter, newest first. */
  async ebatches({ ebatch = 0, eddFile = '', runId = '', rolledBack, limit }: EbatchFilter): Promise<EbatchRecord[]> {
    if (!(await this.exists())) return [];
    const found = await this.sql.query<Required<EbatchRecord>>(
      `SELECT ebatch, edd_file AS "eddFile", edd_type AS "eddType", row_count AS "rows",
         first_load_date AS "firstLoadDate", last_load_date AS "lastLoadDate", rollback_date AS "rollbackDate"
       FROM ${this.tables.ebatches} WHERE (ebatch = $1 OR $1 = 0) AND (edd_file = $2 OR $2 = '')
         AND (ebatch IN (SELECT ebatch FROM ${this.tables.loads} WHERE run_id = $3) OR $3 = '')
         ${rolledBack ? 'AND rollback_date IS NOT NULL' : ''}
       ORDER BY ebatch DESC LIMIT $4`,
      [ebatch, eddFile, runId, limit || 100],
    );
    for (const record of found) {
      const sql = `SELECT run_id, tables FROM ${this.tables.loads} WHERE ebatch = $1 ORDER BY loaded_at`;
      const loads = await this.sql.query<{ run_id: string; tables: string }>(sql, [record.ebatch]);
      record.tables = [...new Set(loads.flatMap(({ tables }) => JSON.parse(tables) as string[]))];
      record.runs = [...new Set(loads.map((load) => load.run_id))];
      for (const key of ['firstLoadDate', 'lastLoadDate', 'rollbackDate'] as const) {
        record[key] = record[key] ? new Date(record[key]) : undefined;
      }
    }
    return found;
  }

  /** The other ebatches that have been loaded since this one began, and are not rolled back. Newest first. */
  async ebatchesSince({ ebatch, firstLoadDate }: EbatchRecord): Promise<number[]> {
    const found = await this.sql.query<{ ebatch: number }>(
      `SELECT ebatch FROM ${this.tables.ebatches}
       WHERE rollback_date IS NULL AND (ebatch > $1 OR ebatch < $1 AND last_load_date > $2) ORDER BY ebatch DESC`,
      [ebatch, firstLoadDate!.toISOString()],
    );
    return found.map((it) => it.ebatch);
  }

  /** The load with this id, or those of this ebatch with the oldest first. */
  async loads(by: 'id' | 'ebatch', value: string | number, limit?: number): Promise<LoadRecord[]> {
    const sql = `SELECT ${LOAD_COLUMNS} FROM ${this.tables.loads} WHERE ${by} = $1 ORDER BY loaded_at ${limit ? `LIMIT ${limit}` : ''}`;
    return (await this.sql.query<LoadRecord & { tables: string }>(sql, [value])).map((load) => ({
      ...load,
      ebatch: load.ebatch ?? undefined,
      tables: JSON.parse(load.tables) as string[],
      loadedAt: new Date(load.loadedAt),
    }));
  }

  /** Replaces any load with the same id. */
  async saveLoad({
    id,
    runId,
    round,
    ebatch,
    tables,
    delivered,
    outcome,
  }: Omit<LoadRecord, 'loadedAt'>): Promise<void> {
    await this.sql.execute(`DELETE FROM ${this.tables.loads} WHERE id = $1`, [id]);
    await this.sql.execute(
      `INSERT INTO ${this.tables.loads} (id, run_id, round, ebatch, tables, delivered, outcome, loaded_at)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
      [id, runId, round, ebatch ?? null, JSON.stringify(tables), delivered, outcome, now()],
    );
  }
}

function now(): string {
  return new Date().toISOString();
}
