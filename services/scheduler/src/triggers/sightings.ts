import type { FolderTrigger } from '#contracts/trigger';
import { millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';

export type Timing = Record<'settle' | 'settleLastLine' | 'maxWait' | 'poll', number>;

/** In milliseconds, with the defaults. @throws InvalidError, which names the job key `where`. */
export function timingOf(folder: FolderTrigger, where = 'folder'): Timing {
  const given = (key: keyof Timing): number | undefined => {
    if (millis(folder[key]) < 0) throw new InvalidError(`${where}.${key} cannot be negative.`);
    return folder[key] && millis(folder[key]);
  };
  const settle = given('settle') ?? 2000;
  return {
    settle,
    settleLastLine: given('settleLastLine') ?? 600_000,
    maxWait: given('maxWait') ?? Math.max(60_000, settle),
    poll: given('poll') ?? Math.min(1000, settle),
  };
}

export interface Sighting {
  version: string;
  /** When it was first seen in this version. */
  stillSince: number;
  /** When the earliest change was seen that has not been dealt with. */
  changedAt?: number;
}

/**
 * How long the files of one folder have been still, by what was seen here. Their own times come from another clock,
 * and a copy may bring an old one along.
 */
export class Sightings {
  private readonly byPath = new Map<string, Sighting>();

  /** `dealtWith` is the version that the store knows. */
  note(path: string, version: string, dealtWith: string | undefined, now: number): Sighting {
    const before = this.byPath.get(path);
    const sighting = {
      version,
      stillSince: before?.version === version ? before.stillSince : now,
      changedAt: version === dealtWith ? undefined : (before?.changedAt ?? now),
    };
    this.byPath.set(path, sighting);
    return sighting;
  }

  keepOnly(paths: ReadonlySet<string>): void {
    for (const path of this.byPath.keys()) if (!paths.has(path)) this.byPath.delete(path);
  }
}

export function hasSettled({ stillSince, changedAt }: Sighting, { settle, maxWait }: Timing, now: number): boolean {
  return changedAt !== undefined && (now - stillSince >= settle || now - changedAt >= maxWait);
}
