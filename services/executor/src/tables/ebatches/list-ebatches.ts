import { connect, type DatabaseAddress } from '#connectors/databases/connect';
import type { Database } from '#connectors/databases/driver/database';
import { BOOKS } from './books';

export interface Batch {
  ebatch: number;
  eddFile: string;
  eddType: string;
  firstLoadDate: Date;
  lastLoadDate: Date;
  /** As loaded: a rollback leaves it. */
  rows: number;
  tables: string[];
  runs: string[];
  rollbackDate: Date | undefined;
}

export interface BatchFilter {
  ebatch?: number;
  eddFile?: string;
  /** Only batches that this run has loaded into. */
  runId?: string;
  /** Only batches that have been rolled back. */
  rolledBack?: boolean;
  /** Default 100. */
  limit?: number;
}

interface StoredBatch {
  ebatch: number;
  edd_file: string;
  edd_type: string;
  first_load_date: Date | string;
  last_load_date: Date | string;
  row_count: number;
  rollback_date: Date | string | null;
}

/** The newest first. */
export async function listBatches(
  address: DatabaseAddress,
  filter: BatchFilter,
  signal: AbortSignal,
): Promise<Batch[]> {
  await using db = await connect(address, 'read', signal);
  return await findBatches(db, filter);
}

export async function findBatches(db: Database, filter: BatchFilter): Promise<Batch[]> {
  if (!(await db.describe(BOOKS.loads))) return [];
  const { ebatch = 0, eddFile = '', runId = '', rolledBack, limit } = filter;
  const stored = await db.query<StoredBatch>(
    `SELECT * FROM ${BOOKS.batches}
     WHERE (ebatch = $1 OR $1 = 0) AND (edd_file = $2 OR $2 = '')
       AND (ebatch IN (SELECT ebatch FROM ${BOOKS.loads} WHERE run_id = $3) OR $3 = '')
       ${rolledBack ? 'AND rollback_date IS NOT NULL' : ''}
     ORDER BY ebatch DESC LIMIT $4`,
    [ebatch, eddFile, runId, limit || 100],
  );
  const batches: Batch[] = [];
  for (const batch of stored) {
    const loads = await db.query<{ run_id: string; tables: string }>(
      `SELECT run_id, tables FROM ${BOOKS.loads} WHERE ebatch = $1 ORDER BY loaded_at`,
      [batch.ebatch],
    );
    batches.push({
      ebatch: batch.ebatch,
      eddFile: batch.edd_file,
      eddType: batch.edd_type,
      firstLoadDate: new Date(batch.first_load_date),
      lastLoadDate: new Date(batch.last_load_date),
      rows: batch.row_count,
      tables: [...new Set(loads.flatMap(({ tables }) => JSON.parse(tables) as string[]))],
      runs: [...new Set(loads.map((load) => load.run_id))],
      rollbackDate: batch.rollback_date ? new Date(batch.rollback_date) : undefined,
    });
  }
  return batches;
}
