import type { EntityManager } from 'typeorm';
import { Trigger } from '#contracts/trigger';
import { newId } from '#platform/ids';
import { digest } from '../runs/identity';
import { haveSameTimes, matchSchedules } from './match-schedules';
import { FileRecord, FiringRecord, SampleRecord, TriggerRecord } from './records';
import { retryFailures } from './revisions';
import { Schedule } from './schedule';

/** Makes these the triggers of a definition. Those that it had before keep their state. */
export async function replaceTriggers(
  db: EntityManager,
  definition: string,
  given: Trigger[],
  now: number,
): Promise<void> {
  await db.increment(TriggerRecord, { definition }, 'revision', 1);
  const before = await db.findBy(TriggerRecord, { definition });
  await db.update(TriggerRecord, { definition }, { place: null });
  const specs = given.map((spec) => Trigger.create(spec));
  const schedules = matchSchedules(before, specs);
  for (const [place, spec] of specs.entries()) {
    const id = spec.folder ? digest(definition, spec.folder.path).slice(0, 32) : (schedules.get(place)?.id ?? newId());
    const old = before.find((trigger) => trigger.id === id);
    const unchanged = old && old.place !== null && haveSameTimes(old.spec, spec);
    const dueAt = unchanged ? old.dueAt : firstDue(spec, now);
    if (old) {
      await db.update(TriggerRecord, { id }, { place, spec, dueAt });
      await retryFailures(db, id, now);
    } else {
      await db.insert(TriggerRecord, Object.assign(new TriggerRecord(), { id, definition, place, spec, dueAt }));
    }
  }
}

export async function forgetTriggers(db: EntityManager, definition: string): Promise<void> {
  for (const { id } of await db.findBy(TriggerRecord, { definition })) {
    await db.delete(TriggerRecord, { id });
    await db.delete(FiringRecord, { triggerId: id });
    const ofItsFiles = 'file_id IN (SELECT id FROM rowcall_watched_files WHERE trigger_id = :id)';
    await db.createQueryBuilder().delete().from(SampleRecord).where(ofItsFiles, { id }).execute();
    await db.delete(FileRecord, { triggerId: id });
  }
}

export function firstDue({ cron }: Trigger, now: number): number | null {
  return cron ? new Schedule(cron).after(now) : null;
}
