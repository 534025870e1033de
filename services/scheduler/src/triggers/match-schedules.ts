import { isDeepStrictEqual } from 'node:util';
import type { CronTrigger, Trigger } from '#contracts/trigger';
import type { TriggerRecord } from './records';

type Known = Pick<TriggerRecord, 'place' | 'spec'>;

/**
 * Finds which known schedule each given one continues, by its place. Schedules have no names, so the pairs that are
 * most alike are made first. One that was removed earlier returns only with the times that it had.
 */
export function matchSchedules<T extends Known>(known: T[], given: Trigger[]): Map<number, T> {
  const pairs = given.flatMap((spec, place) =>
    known
      .filter((old) => spec.cron && old.spec.cron && (old.place !== null || haveSameTimes(old.spec, spec)))
      .map((old) => ({ place, old, likeness: likeness(old.spec.cron!, spec.cron!) })),
  );
  const order = ({ old }: { old: T }): number => old.place ?? Number.MAX_SAFE_INTEGER;
  pairs.sort((a, b) => b.likeness - a.likeness || order(a) - order(b));

  const matches = new Map<number, T>();
  const free = new Set(known);
  for (const { place, old } of pairs) if (!matches.has(place) && free.delete(old)) matches.set(place, old);
  return matches;
}

export function haveSameTimes({ cron: a }: Trigger, { cron: b }: Trigger): boolean {
  return a?.expression === b?.expression && a?.timeZone === b?.timeZone;
}

/** A point for each part of the times that is the same, and half a point if nothing at all differs. */
function likeness(a: CronTrigger, b: CronTrigger): number {
  const [parts, others] = [partsOf(a), partsOf(b)];
  return parts.filter((part, i) => part === others[i]).length + (isDeepStrictEqual(a, b) ? 0.5 : 0);
}

/** The zone, and the six fields from the last to the seconds, which may be left out. */
function partsOf({ timeZone, expression }: CronTrigger): (string | undefined)[] {
  const fields = expression.trim().split(/\s+/).reverse();
  return [timeZone, ...Array.from({ length: 6 }, (_, i) => fields[i])];
}
