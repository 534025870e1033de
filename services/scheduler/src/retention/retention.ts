import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LessThan, Not } from 'typeorm';
import { Chores } from '#platform/chores';
import { Config } from '#platform/config';
import { Peers } from '#platform/grpc/peers';
import { hasEnded } from '#job/jobs/states';
import { Log } from '#platform/log';
import { Store } from '#platform/store/store';
import { NotificationRecord } from '../runs/notification';
import { executionId, GraphRecord, PrunedRecord, RequestRecord, RunRecord } from '../runs/records';

const RUNS_AT_A_TIME = 100;

/** Deletes the runs that ended longer ago than the retention. */
@Injectable()
export class Retention implements OnApplicationBootstrap {
  constructor(
    private readonly store: Store,
    private readonly peers: Peers,
    private readonly config: Config,
    private readonly chores: Chores,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    const { retentionMs } = this.config;
    if (retentionMs === undefined) return;
    const interval = Math.min(Math.max(retentionMs / 4, 250), 60_000);
    this.chores.repeat('pruning', interval, (shutdown) =>
      this.pruneAll(Math.floor(this.store.now() - retentionMs), shutdown),
    );
  }

  private async pruneAll(before: number, shutdown: AbortSignal): Promise<void> {
    // A command looks after the history of commands, and leaves a server's to that server's setting.
    const where = { parent: '', endedAt: LessThan(before), ...(this.config.owner && { owner: Not('') }) };
    for (;;) {
      const runs = await this.store.read((db) => db.find(RunRecord, { where, take: RUNS_AT_A_TIME }));
      let pruned = 0;
      for (const run of runs) if (await this.prune(run, shutdown)) pruned++;
      if (pruned < RUNS_AT_A_TIME) return;
    }
  }

  /** Its children go first and its own row last, so that a crash on the way leaves something to come back to. */
  private async prune(run: RunRecord, shutdown: AbortSignal): Promise<boolean> {
    const { id } = run;
    if (shutdown.aborted || !(await this.retire(run))) return false;
    for (;;) {
      const children = await this.store.read((db) =>
        db.find(RunRecord, { where: { parent: id }, take: RUNS_AT_A_TIME }),
      );
      if (children.length === 0) break;
      for (const child of children) if (!hasEnded(child) || !(await this.prune(child, shutdown))) return false;
    }
    await this.peers.executor.release({ id: executionId(id) });
    await this.store.write(async (db) => {
      await db.delete(GraphRecord, { run: id });
      await db.delete(RequestRecord, { run: id });
      await db.delete(NotificationRecord, { run: id });
      await db.delete(RunRecord, { id });
    });
    await this.store.reclaimSpace();
    this.log.info('run pruned', { run: id });
    return true;
  }

  /** Makes sure that nothing continues the run from now on. False if something just has. */
  private retire({ id, tries, identity, runIdentifier, parent, state }: RunRecord): Promise<boolean> {
    return this.store.write(async (db) => {
      const retired = { tries: tries + 1, identity: null, lineage: '', execution: null };
      if (!(await db.update(RunRecord, { id, tries }, retired)).affected) return false;
      if (runIdentifier && identity && !parent)
        await db.upsert(PrunedRecord, { identity, run: id, state }, ['identity']);
      return true;
    });
  }
}
