import { Injectable } from '@nestjs/common';
import { In, Like, type EntityManager, type FindOptionsWhere } from 'typeorm';
import type { ListRunsRequest } from '#contracts/scheduler';
import { codeOf, InvalidError, NotFoundError } from '#platform/errors';
import { UNFINISHED } from '#platform/jobs/states';
import { Store } from '#platform/store/store';
import { queueNotification } from '../notifications/notification';
import { digest } from './identity';
import { PrunedRecord, RequestRecord, RunRecord } from './records';

const UNIQUE_VIOLATIONS: unknown[] = ['23505', 'SQLITE_CONSTRAINT_UNIQUE', 'SQLITE_CONSTRAINT_PRIMARYKEY'];

class LostRace extends Error {}

/** The table of runs. */
@Injectable()
export class Runs {
  constructor(private readonly store: Store) {}

  /** By its id, or a start of it that no other run has. */
  async get(id: string): Promise<RunRecord> {
    const matches = await this.store.read(async (db) => {
      if (!/^[0-9a-f]+$/.test(id)) return [];
      const exact = await db.findBy(RunRecord, { id });
      return exact.length > 0 ? exact : db.find(RunRecord, { where: { id: Like(`${id}%`) }, take: 2 });
    });
    if (matches.length > 1) throw new InvalidError(`Several runs have ids that start with "${id}".`);
    if (!matches[0]) throw new NotFoundError(`There is no run "${id}".`);
    return matches[0];
  }

  latest(where: FindOptionsWhere<RunRecord>): Promise<RunRecord | null> {
    return this.store.read((db) => db.findOne(RunRecord, { where, order: { createdAt: 'DESC' } }));
  }

  pruned(identity: string): Promise<PrunedRecord | null> {
    return this.store.read((db) => db.findOneBy(PrunedRecord, { identity }));
  }

  async startedBy(requestId: string): Promise<RunRecord | null> {
    const request =
      requestId && (await this.store.read((db) => db.findOneBy(RequestRecord, { id: digest(requestId) })));
    return request ? this.get(request.run) : null;
  }

  async unfinishedIds(owner: string): Promise<Pick<RunRecord, 'id' | 'tries'>[]> {
    const where = { state: In(UNFINISHED), owner };
    return this.store.read((db) => db.find(RunRecord, { select: { id: true, tries: true }, where }));
  }

  async page({
    pageSize,
    pageToken,
    name,
    state,
  }: ListRunsRequest): Promise<{ runs: RunRecord[]; nextPageToken: string }> {
    const size = Math.min(pageSize || 50, 1000);
    const [, createdAt, id] = /^(\d{1,15})-([0-9a-f]+)$/.exec(pageToken) ?? [];
    if (pageToken && !id) throw new InvalidError(`"${pageToken}" is not a page token.`);
    const runs = await this.store.read((db) => {
      const query = db
        .createQueryBuilder(RunRecord, 'run')
        .where({ dryRun: false, ...(name && { name }), ...(state !== 'UNSPECIFIED' && { state }) })
        .orderBy({ 'run.createdAt': 'DESC', 'run.id': 'DESC' })
        .limit(size + 1);
      if (id) query.andWhere('(run.createdAt, run.id) < (:createdAt, :id)', { createdAt: Number(createdAt), id });
      return query.getMany();
    });
    const last = runs.length > size ? runs[size - 1] : undefined;
    return { runs: runs.slice(0, size), nextPageToken: last ? `${last.createdAt}-${last.id}` : '' };
  }

  /** Stores a new run, which takes its identity from the one it replaces. False if another submission came first. */
  create(run: RunRecord, requestId: string, replaced?: RunRecord | null): Promise<boolean> {
    return this.claim(run, requestId, async (db) => {
      if (replaced?.identity === run.identity && run.identity !== null) {
        const where = { id: replaced.id, tries: replaced.tries, identity: run.identity };
        if (!(await db.update(RunRecord, where, { identity: null })).affected) throw new LostRace();
      }
      await db.insert(RunRecord, run);
    });
  }

  /** Stores the next try of a run. False if another submission came first. */
  retry(run: RunRecord, requestId: string): Promise<boolean> {
    return this.claim(run, requestId, async (db) => {
      if (!(await db.update(RunRecord, { id: run.id, tries: run.tries - 1 }, run)).affected) throw new LostRace();
    });
  }

  /** Changes a run that is still in the same try and has not ended, and returns it as it then is. */
  update({ id, tries }: RunRecord, changes: Partial<RunRecord>): Promise<RunRecord> {
    return this.store.write(async (db) => {
      const { affected } = await db.update(RunRecord, { id, tries, state: In(UNFINISHED) }, changes);
      const run = await db.findOneByOrFail(RunRecord, { id });
      if (affected) await queueNotification(db, run);
      return run;
    });
  }

  private async claim(
    run: RunRecord,
    requestId: string,
    write: (db: EntityManager) => Promise<void>,
  ): Promise<boolean> {
    try {
      await this.store.write(async (db) => {
        if (requestId) await db.insert(RequestRecord, { id: digest(requestId), run: run.id });
        await write(db);
        await queueNotification(db, run);
      });
      return true;
    } catch (error) {
      if (error instanceof LostRace || UNIQUE_VIOLATIONS.includes(codeOf(error))) return false;
      throw error;
    }
  }
}
