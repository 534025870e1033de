import { IsNull, Not, type EntityManager } from 'typeorm';
import { FileRecord, FiringRecord, TriggerRecord } from './records';

/**
 * Begins a change to a trigger or its files. It locks the trigger's row, and makes stale whatever other schedulers
 * have decided meanwhile. False if the trigger is gone, or no longer at the given revision.
 */
export async function revise(db: EntityManager, where: { id: string; revision?: number }): Promise<boolean> {
  return Boolean((await db.increment(TriggerRecord, where, 'revision', 1)).affected);
}

/** In place of a failed file's version: somebody has asked for its run to be tried again. */
export const RETRY_WANTED = 'retry wanted';

/** Has the files of a trigger that failed or are held read again, and cuts short the waits after an outage. */
export async function retryFailures(db: EntityManager, triggerId: string, now: number): Promise<void> {
  await db.update(FiringRecord, { triggerId, retryAt: Not(IsNull()) }, { retryAt: now });
  await db
    .createQueryBuilder()
    .update(FileRecord)
    .set({ version: RETRY_WANTED })
    .where({ triggerId })
    .andWhere(`(state IN ('FAILED', 'HELD') OR firing_id IN (SELECT id FROM rowcall_firings WHERE state = 'FAILED'))`)
    .execute();
}
