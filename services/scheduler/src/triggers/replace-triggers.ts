import { isDeepStrictEqual } from 'node:util';
import type { EntityManager } from 'typeorm';
import { Trigger } from '#contracts/trigger';
import { digest } from '../runs/identity';
import { FileRecord, FiringRecord, TriggerRecord } from './records';
import { retryFailures } from './revisions';
import { Schedule } from './schedule';

/** Makes these the triggers of a definition. Those that it had before keep their state. */
export async function replaceTriggers(
  db: EntityManager,
  definition: string,
  specs: Trigger[],
  now: number,
): Promise<void> {
  await db.increment(TriggerRecord, { definition }, 'revision', 1);
  const before = await db.findBy(TriggerRecord, { definition });
  await db.update(TriggerRecord, { definition }, { place: null });
  let schedules = 0;
  for (const [place, given] of specs.entries()) {
    const spec = Trigger.create(given);
    const id = digest(definition, spec.folder?.path ?? schedules++).slice(0, 32);
    const old = before.find((trigger) => trigger.id === id);
    const unchanged = old && old.place !== null && isDeepStrictEqual(timesOf(old.spec), timesOf(spec));
    const dueAt = unchanged ? old.dueAt : firstDue(spec, now);
    if (old) {
      await db.update(TriggerRecord, { id }, { place, spec, dueAt });
      await retryFailures(db, id, now);
    } else {
      const fresh = { enabled: true, revision: 0, lastSuccessAt: null, problem: '' };
      await db.insert(TriggerRecord, { ...fresh, id, definition, place, spec, dueAt });
    }
  }
}

export async function forgetTriggers(db: EntityManager, definition: string): Promise<void> {
  for (const { id } of await db.findBy(TriggerRecord, { definition })) {
    await db.delete(TriggerRecord, { id });
    await db.delete(FiringRecord, { triggerId: id });
    await db.delete(FileRecord, { triggerId: id });
  }
}

export function firstDue({ cron }: Trigger, now: number): number | null {
  return cron ? new Schedule(cron).after(now) : null;
}

function timesOf({ cron }: Trigger): unknown {
  return [cron?.expression, cron?.timeZone];
}
