import { cellText, type Cell } from '../cell';
import { centuryDoubt, NEEDS_ZONE, orderDoubt } from './date-doubts';
import type { DateFormat } from './date-format';
import { fractionOfSecond, wallClockMs, type CalendarDate, type Moment } from './moment';
import type { TimeZone } from './time-zone';
import { quoted, ValueError } from './value-error';

const FIRST_INSTANT = Date.parse('0001-01-01T00:00:00Z');
const LAST_INSTANT = Date.parse('9999-12-31T23:59:59Z');

export function dateReaders(format: DateFormat, dayFirst: boolean | undefined, zone: TimeZone | undefined) {
  const readDate = (cell: Cell): CalendarDate => {
    const { date, time } = momentOf(cell);
    if (time && (time.seconds > 0 || time.nanos > 0)) {
      throw new ValueError(`${quoted(cell)} has a time of day, which a date cannot hold`);
    }
    return date;
  };

  const readInstant = (cell: Cell): string => {
    const moment = momentOf(cell);
    const ms = epochMs(moment, cell);
    if (ms < FIRST_INSTANT || ms > LAST_INSTANT) throw new ValueError(`${quoted(cell)} is outside the years 1 to 9999`);
    return `${new Date(ms).toISOString().slice(0, 19)}${fractionOfSecond(moment.time?.nanos ?? 0)}Z`;
  };

  function momentOf(cell: Cell): Moment {
    const readings = format.readings(cellText(cell));
    if (!readings) throw new ValueError(`${quoted(cell)} is not a date`);

    const doubt = (dayFirst === undefined && !readings.dotted && orderDoubt(readings)) || centuryDoubt(readings);
    if (doubt) throw new ValueError(`${quoted(cell)} ${doubt}`);

    const date =
      dayFirst === undefined
        ? (readings.dayFirst ?? readings.monthFirst)
        : readings[dayFirst ? 'dayFirst' : 'monthFirst'];
    if (!date) throw new ValueError(`${quoted(cell)} is not a date that starts with its ${dayFirst ? 'day' : 'month'}`);
    return { date, time: readings.time };
  }

  function epochMs(moment: Moment, cell: Cell): number {
    const wallClock = wallClockMs(moment);
    if (moment.time?.offset !== undefined) return wallClock - moment.time.offset * 60_000;

    if (!zone) throw new ValueError(`${quoted(cell)} ${NEEDS_ZONE}`);
    if (!moment.time) return zone.startOfDay(wallClock);

    const [instant, again] = zone.instantsAt(wallClock);
    if (instant === undefined)
      throw new ValueError(`${quoted(cell)} does not exist in ${zone.name}, whose clocks skip it`);
    if (again !== undefined)
      throw new ValueError(`${quoted(cell)} occurs twice in ${zone.name}. Add its offset from UTC`);
    return instant;
  }

  return { date: readDate, instant: readInstant };
}
