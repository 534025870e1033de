import { In, Not, type EntityManager } from 'typeorm';
import type { Peers } from '#platform/grpc/peers';
import type { Store } from '#platform/store/store';
import { FiringRecord, TriggerRecord } from '../triggers/records';

const HISTORY_MS = 30 * 86_400_000;
const FIRINGS_AT_A_TIME = 500;

/** Deletes old firings, and has the executor let go of the rows that no firing waits to run. */
export async function pruneFirings(store: Store, peers: Peers): Promise<void> {
  const before = Math.floor(store.now() - HISTORY_MS);
  while (await store.write((db) => deleteSome(db, before)));

  if (!(await store.read((db) => db.exists(TriggerRecord)))) return;
  const where = { state: In(['WAITING', 'RUNNING', 'FAILED']), dataset: Not('') };
  const waiting = await store.read((db) => db.find(FiringRecord, { select: { dataset: true }, where }));
  await peers.folders.releaseRows({ except: waiting.map(({ dataset }) => dataset) });
}

/**
 * A file keeps a firing that failed, since its later rows wait for that, and the last firing of each of its batches,
 * by which a reload finds them. Returns whether there may be more.
 */
async function deleteSome(db: EntityManager, before: number): Promise<boolean> {
  const old = await db.sql<{ id: string }[]>`
    SELECT id FROM rowcall_firings f WHERE scheduled_at < ${before}
      AND (state IN ('COMPLETED', 'SKIPPED') OR (state = 'FAILED' AND file_id IS NULL))
      AND (file_id IS NULL OR batches = '' OR EXISTS (
        SELECT 1 FROM rowcall_firings later
        WHERE later.file_id = f.file_id AND later.batches = f.batches AND later.scheduled_at > f.scheduled_at))
    LIMIT ${FIRINGS_AT_A_TIME}`;
  await db.delete(FiringRecord, { id: In(old.map(({ id }) => id)) });
  return old.length === FIRINGS_AT_A_TIME;
}
