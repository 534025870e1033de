import { Injectable } from '@nestjs/common';
import { In, IsNull, LessThan, LessThanOrEqual, Not, Or, type EntityManager } from 'typeorm';
import type { Precedent } from '#contracts/dataset';
import { Firing, type Firing_State, type ListFiringsRequest, type ListFiringsResponse } from '#contracts/definition';
import type { Report } from '#contracts/run';
import type { Trigger } from '#contracts/trigger';
import { UNFINISHED } from '#job/jobs/states';
import { Store } from '#platform/store/store';
import { pageOf } from '../paging';
import { RunRecord } from '../runs/records';
import { FileRecord, FiringRecord, nameOf, TriggerRecord } from '../triggers/records';
import { revise } from '../triggers/revisions';

export const OPEN: Firing_State[] = ['WAITING', 'RUNNING'];

const UNDER_WAY = { state: 'RUNNING', message: '', retryAt: null } as const;

/** The SQL for a firing's state as it is shown: one that failed is running while its run has another try. */
export function stateOf(alias: string): string {
  const unfinished = UNFINISHED.map((state) => `'${state}'`).join(', ');
  return `CASE WHEN ${alias}.state = 'FAILED' AND ${alias}.run IN
    (SELECT id FROM rowcall_runs WHERE state IN (${unfinished})) THEN 'RUNNING' ELSE ${alias}.state END`;
}

/** A folder that receives a thousand files must not start a thousand runs. */
const FILES_AT_ONCE = 8;

/** The table of firings. */
@Injectable()
export class Firings {
  constructor(private readonly store: Store) {}

  async page(triggers: TriggerRecord[], request: ListFiringsRequest): Promise<ListFiringsResponse> {
    const { state } = request;
    const byId = new Map(triggers.map((trigger) => [trigger.id, trigger]));
    return this.store.read(async (db) => {
      const query = db.createQueryBuilder(FiringRecord, 'firing').where({ triggerId: In([...byId.keys()]) });
      if (state !== 'UNSPECIFIED') query.andWhere(`${stateOf('firing')} = :state`, { state });
      const { items, nextPageToken } = await pageOf(query, { scheduledAt: 'number', id: 'string' }, 'DESC', request);
      const runs = items.filter((firing) => firing.state === 'FAILED').map(({ run }) => run);
      const restarted = await db.find(RunRecord, {
        select: { id: true },
        where: { id: In(runs), state: In(UNFINISHED) },
      });
      const firings = items.map((firing) => {
        const shown = restarted.some(({ id }) => id === firing.run) ? { ...firing, ...UNDER_WAY } : firing;
        return toFiring(shown, byId.get(firing.triggerId)!);
      });
      return { firings, nextPageToken };
    });
  }

  /** Completes the failed firings whose runs have completed after all, since somebody restarted or redrove them. */
  async followRestarts(): Promise<void> {
    const overtaken = await this.store.read((db) =>
      db
        .createQueryBuilder(FiringRecord, 'firing')
        .innerJoin(RunRecord, 'its_run', `its_run.id = firing.run AND its_run.state = 'COMPLETED'`)
        .where({ state: 'FAILED' })
        .getMany(),
    );
    for (const firing of overtaken) await this.complete(firing, firing.run);
  }

  /** The ids of those that run, and of those whose turn it is. */
  ready(): Promise<string[]> {
    const now = this.store.now();
    return this.store.read(async (db) => {
      const firings = await db.find(FiringRecord, {
        select: { id: true, triggerId: true, state: true, retryAt: true },
        where: [{ state: In(OPEN) }, { state: 'FAILED', retryAt: LessThanOrEqual(now) }],
        order: { scheduledAt: 'ASC', id: 'ASC' },
      });
      if (firings.length === 0) return [];
      const isDue = ({ retryAt }: FiringRecord) => (retryAt ?? 0) <= now;
      const triggers = await db.findBy(TriggerRecord, { id: In([...new Set(firings.map((it) => it.triggerId))]) });
      return triggers.flatMap(({ id, spec }) => {
        // A schedule's later firings wait behind one that is put off, whereas other files go ahead of such a file.
        const own = firings.filter((firing) => firing.triggerId === id && (spec.cron || isDue(firing)));
        const running = own.filter(({ state }) => state === 'RUNNING');
        const next = own.filter(({ state }) => state !== 'RUNNING').slice(0, Math.max(0, slots(spec) - running.length));
        return [...running, ...next.filter(isDue)].map((firing) => firing.id);
      });
    });
  }

  /** Marks it as running, or finds that it was. Undefined if there is nothing to do for it now. */
  begin(id: string): Promise<{ firing: FiringRecord; trigger: TriggerRecord } | undefined> {
    return this.store.write(async (db) => {
      const firing = await db.findOne(FiringRecord, { where: { id }, ...this.store.forUpdate });
      const trigger = firing && (await db.findOneBy(TriggerRecord, { id: firing.triggerId }));
      if (!trigger) return undefined;
      const due = firing.retryAt === null ? OPEN.includes(firing.state) : firing.retryAt <= this.store.now();
      if (!due) return undefined;
      const lastSuccessAt = firing.lastSuccessAt ?? trigger.lastSuccessAt ?? 0;
      const changes = { ...UNDER_WAY, lastSuccessAt };
      await db.update(FiringRecord, { id }, changes);
      return { firing: { ...firing, ...changes }, trigger };
    });
  }

  /** Changes a firing that is still running the same submission. */
  update({ id, failures }: FiringRecord, changes: Partial<FiringRecord>): Promise<unknown> {
    return this.store.write((db) => db.update(FiringRecord, { id, failures, state: 'RUNNING' }, changes));
  }

  complete({ id, triggerId, state, failures, fileId, scheduledAt }: FiringRecord, run: string): Promise<void> {
    return this.store.write(async (db) => {
      const reports = await reportsOf(db, run);
      const precedents = reports.flatMap((report) => report.precedents);
      const changesFile = fileId && (failures > 0 || precedents.length > 0) && (await revise(db, { id: triggerId }));
      // Rows that were read again were read only as far as the first time, and the file may have more.
      if (changesFile && failures > 0) await db.update(FileRecord, { id: fileId }, { version: '' });
      const lastSuccessAt = Or(IsNull(), LessThan(scheduledAt));
      await db.update(TriggerRecord, { id: triggerId, lastSuccessAt }, { lastSuccessAt: scheduledAt });
      const batches = reports.flatMap(({ load }) => load?.ebatch || []).join();
      const done = { ...UNDER_WAY, state: 'COMPLETED', run, batches, startCursor: null, identity: null } as const;
      const { affected } = await db.update(FiringRecord, { id, failures, state }, done);
      if (affected && changesFile) await addPrecedents(db, fileId, precedents);
    });
  }
}

/** The reports of a job's run, or of all the nodes of a workflow's run. */
async function reportsOf(db: EntityManager, id: string): Promise<Report[]> {
  const where = [{ id }, { parent: id, node: Not('') }];
  const runs = await db.find(RunRecord, { select: { id: true, execution: true }, where, order: { node: 'ASC' } });
  return runs.flatMap(({ execution }) => execution?.report ?? []);
}

async function addPrecedents(db: EntityManager, id: string, added: Precedent[]): Promise<void> {
  const file = await db.findOneBy(FileRecord, { id });
  if (file) await db.update(FileRecord, { id }, { precedents: [...file.precedents, ...added] });
}

function slots({ cron }: Trigger): number {
  if (!cron) return FILES_AT_ONCE;
  return cron.overlap === 'ALLOW' ? Infinity : 1;
}

export function toFiring(firing: FiringRecord, trigger: TriggerRecord): Firing {
  const { path: file, rowCount: rows, scheduledAt, retryAt } = firing;
  const times = { scheduledTime: new Date(scheduledAt), retryTime: retryAt === null ? undefined : new Date(retryAt) };
  return Firing.create({ ...firing, ...times, trigger: nameOf(trigger), file, rows });
}
