import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { In, Not, type EntityManager } from 'typeorm';
import { Chores } from '#platform/chores';
import { Config } from '#platform/config';
import { Peers } from '#platform/grpc/peers';
import { Store } from '#platform/store/store';
import { FiringRecord, TriggerRecord } from '../triggers/records';

const INTERVAL_MS = 60 * 60_000;
const HISTORY_MS = 30 * 86_400_000;
const FIRINGS_AT_A_TIME = 500;

/** Deletes old firings, and has the executor let go of the rows that no firing waits to run. */
@Injectable()
export class FiringHistory implements OnApplicationBootstrap {
  constructor(
    private readonly store: Store,
    private readonly peers: Peers,
    private readonly config: Config,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.config.owner) this.chores.repeat('pruning firings', INTERVAL_MS, () => this.prune());
  }

  private async prune(): Promise<void> {
    const before = Math.floor(this.store.now() - HISTORY_MS);
    while (await this.store.write((db) => deleteSome(db, before)));

    if (!(await this.store.read((db) => db.exists(TriggerRecord)))) return;
    const where = { state: In(['WAITING', 'RUNNING', 'FAILED']), dataset: Not('') };
    const waiting = await this.store.read((db) => db.find(FiringRecord, { select: { dataset: true }, where }));
    await this.peers.folders.releaseRows({ except: waiting.map(({ dataset }) => dataset) });
  }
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
