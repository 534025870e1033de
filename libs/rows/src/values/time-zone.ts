import { FixedOffsetZone, IANAZone, type Zone } from 'luxon';
import { InvalidError } from '#platform/errors';
import { DAY_MS } from './moment';

const CACHED_DAYS = 50_000;

export class TimeZone {
  private readonly zone: Zone;
  // Asking the zone database takes far longer than reading a row, and the answer is the same all day.
  private readonly offsetsByDay = new Map<number, number[]>();

  /** @throws InvalidError */
  constructor(readonly name: string) {
    this.zone = FixedOffsetZone.parseSpecifier(name) ?? IANAZone.create(name);
    if (!this.zone.isValid) {
      throw new InvalidError(`input.timeZone: "${name}" is not a time zone. Use a name like Europe/Berlin or UTC.`);
    }
  }

  /** When the zone's clocks show this time, earliest first: never if they skip it, and twice if they repeat it. */
  instantsAt(wallClockMs: number): number[] {
    const offsets = this.offsetsAround(wallClockMs);
    const instants = offsets.map((offset) => wallClockMs - offset);
    return offsets.length === 1 ? instants : instants.filter((instant, i) => this.offsetAt(instant) === offsets[i]);
  }

  /** Some zones move their clocks at midnight, so a day that has no 00:00 starts when they jump. */
  startOfDay(midnightMs: number): number {
    return this.instantsAt(midnightMs)[0] ?? midnightMs - this.offsetAt(midnightMs - DAY_MS);
  }

  private offsetsAround(wallClockMs: number): number[] {
    const day = Math.floor(wallClockMs / DAY_MS);
    let offsets = this.offsetsByDay.get(day);
    if (!offsets) {
      if (this.offsetsByDay.size >= CACHED_DAYS) this.offsetsByDay.clear();
      offsets = [...new Set([this.offsetAt((day - 1) * DAY_MS), this.offsetAt((day + 2) * DAY_MS)])];
      this.offsetsByDay.set(day, offsets);
    }
    return offsets;
  }

  private offsetAt(instant: number): number {
    return Math.round(this.zone.offset(instant) * 60) * 1000;
  }
}
