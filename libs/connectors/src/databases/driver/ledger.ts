import type { Batch as EbatchRecord, ListBatchesRequest } from '#contracts/load';
import type { Sql } from './sql';
import type { TableSchema } from './tables';

const [EBATCHES, LOADS] = ['rowcall_batches', 'rowcall_loads'];
const LOAD_COLUMNS = 'id, run_id AS "runId", round, ebatch, tables, delivered, outcome, loaded_at AS "loadedAt"';

export type EbatchFilter = Partial<Omit<ListBatchesRequest, 'database' | 'variables'>>;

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
  constructor(
    private readonly sql: Sql,
    private readonly describe: (table: string) => Promise<TableSchema | undefined>,
  ) {}

  async exists(): Promise<boolean> {
    return (await this.describe(LOADS)) !== undefined;
  }

  /** Call it outside a transaction. If the tables are there, it needs no right to create. */
  async create(): Promise<void> {
    if (await this.exists()) return;
    const { serial, types } = this.sql.dialect;
    await this.sql.ensure([
      `CREATE TABLE IF NOT EXISTS ${EBATCHES} (
      ebatch ${serial},
      edd_file text NOT NULL,
      edd_type text NOT NULL,
      first_load_date ${types.instant} NOT NULL,
      last_load_date ${types.instant} NOT NULL,
      row_count bigint NOT NULL DEFAULT 0,
      rollback_date ${types.instant})`,
      `CREATE TABLE IF NOT EXISTS ${LOADS} (
      id text PRIMARY KEY,
      run_id text NOT NULL,
      round integer NOT NULL,
      ebatch bigint,
      tables text NOT NULL,
      delivered text NOT NULL,
      outcome text NOT NULL,
      loaded_at ${types.instant} NOT NULL)`,
      `CREATE INDEX IF NOT EXISTS ${EBATCHES}_edd_file ON ${EBATCHES} (edd_file)`,
      `CREATE INDEX IF NOT EXISTS ${LOADS}_ebatch ON ${LOADS} (ebatch)`,
    ]);
  }

  addEbatch(eddFile: string, eddType: string): Promise<number> {
    const sql = `INSERT INTO ${EBATCHES} (edd_file, edd_type, first_load_date, last_load_date) VALUES ($1, $2, $3, $3)`;
    return this.sql.insertNumbered(sql, [eddFile, eddType, now()], 'ebatch');
  }

  /** Finds and locks the newest ebatch of this name that has not been rolled back. */
  async lockEbatchNamed(eddFile: string): Promise<number | undefined> {
    const [open] = await this.sql.query<{ ebatch: number }>(
      `SELECT ebatch FROM ${EBATCHES} WHERE edd_file = $1 AND rollback_date IS NULL
       ORDER BY ebatch DESC LIMIT 1 ${this.sql.dialect.forUpdate}`,
      [eddFile],
    );
    return open?.ebatch;
  }

  /** How many rows an ebatch has loaded. Undefined if there is no such ebatch, or it has been rolled back. */
  async rowsOf(ebatch: number, { lock }: { lock: boolean }): Promise<number | undefined> {
    const sql = `SELECT row_count FROM ${EBATCHES} WHERE ebatch = $1 AND rollback_date IS NULL`;
    const locking = lock ? this.sql.dialect.forUpdate : '';
    return (await this.sql.query<{ row_count: number }>(`${sql} ${locking}`, [ebatch]))[0]?.row_count;
  }

  async countLoad(ebatch: number, rows: number): Promise<void> {
    const sql = `UPDATE ${EBATCHES} SET row_count = row_count + $2, last_load_date = $3 WHERE ebatch = $1`;
    await this.sql.execute(sql, [ebatch, rows, now()]);
  }

  async markRolledBack(ebatch: number, date: Date): Promise<void> {
    await this.sql.execute(`UPDATE ${EBATCHES} SET rollback_date = $2 WHERE ebatch = $1`, [ebatch, date.toISOString()]);
  }

  /** The newest first. */
  async ebatches({ ebatch = 0, eddFile = '', runId = '', rolledBack, limit }: EbatchFilter): Promise<EbatchRecord[]> {
    if (!(await this.exists())) return [];
    const found = await this.sql.query<Required<EbatchRecord>>(
      `SELECT ebatch, edd_file AS "eddFile", edd_type AS "eddType", row_count AS "rows",
         first_load_date AS "firstLoadDate", last_load_date AS "lastLoadDate", rollback_date AS "rollbackDate"
       FROM ${EBATCHES} WHERE (ebatch = $1 OR $1 = 0) AND (edd_file = $2 OR $2 = '')
         AND (ebatch IN (SELECT ebatch FROM ${LOADS} WHERE run_id = $3) OR $3 = '')
         ${rolledBack ? 'AND rollback_date IS NOT NULL' : ''}
       ORDER BY ebatch DESC LIMIT $4`,
      [ebatch, eddFile, runId, limit || 100],
    );
    for (const record of found) {
      const sql = `SELECT run_id, tables FROM ${LOADS} WHERE ebatch = $1 ORDER BY loaded_at`;
      const loads = await this.sql.query<{ run_id: string; tables: string }>(sql, [record.ebatch]);
      record.tables = [...new Set(loads.flatMap(({ tables }) => JSON.parse(tables) as string[]))];
      record.runs = [...new Set(loads.map((load) => load.run_id))];
      for (const key of ['firstLoadDate', 'lastLoadDate', 'rollbackDate'] as const) {
        record[key] = record[key] ? new Date(record[key]) : undefined;
      }
    }
    return found;
  }

  /** The load with this id, or those of this ebatch with the oldest first. */
  async loads(by: 'id' | 'ebatch', value: string | number): Promise<LoadRecord[]> {
    const sql = `SELECT ${LOAD_COLUMNS} FROM ${LOADS} WHERE ${by} = $1 ORDER BY loaded_at`;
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
    await this.sql.execute(`DELETE FROM ${LOADS} WHERE id = $1`, [id]);
    await this.sql.execute(
      `INSERT INTO ${LOADS} (id, run_id, round, ebatch, tables, delivered, outcome, loaded_at)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
      [id, runId, round, ebatch ?? null, JSON.stringify(tables), delivered, outcome, now()],
    );
  }
}

function now(): string {
  return new Date().toISOString();
}
