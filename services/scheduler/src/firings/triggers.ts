import { Injectable } from '@nestjs/common';
import { In, IsNull, Not } from 'typeorm';
import type { FireTriggerRequest, Firing, TriggerStatus } from '#contracts/definition';
import { InvalidError, NotFoundError, PreconditionError } from '#platform/errors';
import { newId } from '#platform/ids';
import { Store } from '#platform/store/store';
import { Definitions } from '../definitions/definitions';
import { digest } from '../runs/identity';
import { OPEN, toFiring } from './firings';
import { FiringRecord, isRepeat, nameOf, newFiring, TriggerRecord } from '../triggers/records';
import { firstDue } from '../triggers/replace-triggers';
import { retryFailures, revise } from '../triggers/revisions';
import { Schedule } from '../triggers/schedule';

/** The table of triggers. */
@Injectable()
export class Triggers {
  constructor(
    private readonly store: Store,
    private readonly definitions: Definitions,
  ) {}

  /** The trigger with this name, or those of the definition with this name, or with no name all. */
  async matching(name: string): Promise<TriggerRecord[]> {
    const [definition = '', place] = name.split('/');
    if (name) await this.definitions.get(definition);
    const where = { place: Not(IsNull()), ...(name && { definition }) };
    const order = { definition: 'ASC', place: 'ASC' } as const;
    const triggers = await this.store.read((db) => db.find(TriggerRecord, { where, order }));
    if (place === undefined) return triggers;
    const trigger = triggers.find((candidate) => nameOf(candidate) === name);
    if (!trigger) throw new NotFoundError(`There is no trigger "${name}".`);
    return [trigger];
  }

  /** Like `matching`, for a change: that must not reach all triggers by omission, or none in silence. */
  async named(name: string): Promise<TriggerRecord[]> {
    if (!name) throw new InvalidError('Name a trigger, or a definition.');
    const triggers = await this.matching(name);
    if (triggers.length === 0) throw new NotFoundError(`The definition "${name}" has no triggers.`);
    return triggers;
  }

  statusOf(trigger: TriggerRecord): TriggerStatus {
    const { spec, enabled, dueAt, lastSuccessAt, problem, timesFired, timesSwitched } = trigger;
    const times = spec.cron && enabled && dueAt !== null ? [dueAt, ...new Schedule(spec.cron).upcoming(dueAt, 2)] : [];
    return {
      name: nameOf(trigger),
      trigger: spec,
      enabled,
      nextTimes: times.map((time) => new Date(time)),
      lastSuccessTime: lastSuccessAt === null ? undefined : new Date(lastSuccessAt),
      problem,
      timesFired,
      timesSwitched,
    };
  }

  setEnabled(triggers: TriggerRecord[], enabled: boolean, expectedTimesSwitched?: number): Promise<void> {
    return this.store.write(async (db) => {
      for (const { id } of triggers.filter((trigger) => trigger.enabled !== enabled)) {
        await revise(db, { id });
        const trigger = await db.findOneBy(TriggerRecord, { id, enabled: !enabled });
        if (!trigger) continue;
        if (expectedTimesSwitched !== undefined && expectedTimesSwitched !== trigger.timesSwitched)
          throw new PreconditionError(
            `Somebody has ${enabled ? 'disabled' : 'enabled'} ${nameOf(trigger)} since you looked, so it was left as it is.`,
          );
        const dueAt = firstDue(trigger.spec, this.store.now());
        await db.update(TriggerRecord, { id }, { enabled, dueAt, timesSwitched: trigger.timesSwitched + 1 });
      }
    });
  }

  /** Disables a definition's triggers and drops the firings that wait. A file's rows stay, for `fire` to take up. */
  async cancel(definition: string, message: string): Promise<void> {
    if (!(await this.definitions.find(definition))) return;
    const triggers = await this.matching(definition);
    await this.setEnabled(triggers, false);
    await this.store.write(async (db) => {
      for (const { id: triggerId, spec } of triggers) {
        await db.update(
          FiringRecord,
          { triggerId, state: 'WAITING' },
          { state: spec.cron ? 'SKIPPED' : 'FAILED', message },
        );
        await db.update(FiringRecord, { triggerId, retryAt: Not(IsNull()) }, { retryAt: null });
      }
    });
  }

  /** Fires triggers because a user asks for it, whatever their schedule or files. */
  fire(triggers: TriggerRecord[], request: FireTriggerRequest, firedBy: string): Promise<Firing[]> {
    const { requestId, expectedTimesFired } = request;
    const now = this.store.now();
    return this.store.write(async (db) => {
      const firings: Firing[] = [];
      for (const { id: triggerId } of triggers) {
        if (!(await revise(db, { id: triggerId }))) continue;
        const trigger = await db.findOneByOrFail(TriggerRecord, { id: triggerId });
        const id = requestId ? digest(triggerId, requestId).slice(0, 16) : newId();
        const repeated = await db.findOneBy(FiringRecord, { id });
        if (repeated) firings.push(toFiring(repeated, trigger));
        if (repeated || isRepeat(trigger, requestId)) continue;
        if (expectedTimesFired !== undefined && expectedTimesFired !== trigger.timesFired)
          throw new PreconditionError(
            `${trigger.firedBy || 'Somebody'} has fired ${nameOf(trigger)} since you looked, so it was not fired again.`,
          );

        const byHand = { timesFired: trigger.timesFired + 1, firedBy, lastRequest: requestId };
        await db.update(TriggerRecord, { id: triggerId }, trigger.spec.folder ? { ...byHand, dueAt: now } : byHand);
        if (trigger.spec.folder) {
          await retryFailures(db, triggerId, now);
        } else {
          const firing = newFiring({ id, triggerId, scheduledAt: now, firedBy });
          await db.insert(FiringRecord, firing);
          firings.push(toFiring(firing, trigger));
        }
      }
      return firings;
    });
  }

  /** Makes the firings of a schedule that is due and moves it on, both or neither. One scheduler gets to do so. */
  advance({ id: triggerId, revision, spec, dueAt }: TriggerRecord): Promise<void> {
    const now = this.store.now();
    return this.store.write(async (db) => {
      if (!(await revise(db, { id: triggerId, revision }))) return;
      const busy = await db.existsBy(FiringRecord, { triggerId, state: In(OPEN) });
      const { occasions, next } = new Schedule(spec.cron!).due(dueAt!, now, busy);
      for (const { time, skipped } of occasions) {
        const firing = newFiring({ id: newId(), triggerId, scheduledAt: time });
        await db.insert(FiringRecord, skipped ? { ...firing, state: 'SKIPPED', message: skipped } : firing);
      }
      await db.update(TriggerRecord, { id: triggerId }, { dueAt: next });
    });
  }
}
