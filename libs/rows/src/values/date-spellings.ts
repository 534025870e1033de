import { calendarDate, type CalendarDate, type TimeOfDay } from './moment';
import { timeOfDay } from './time-spellings';

/** What a text could mean. At least one of the two dates is there, and they are one object where order plays no part. */
export interface DateReadings {
  dayFirst: CalendarDate | undefined;
  monthFirst: CalendarDate | undefined;
  time?: TimeOfDay;
  /** As in 03.04.2025, which the countries that write it so begin with the day. */
  dotted?: boolean;
  /** The year as written, if it has only two digits. */
  shortYear?: number;
  /** As in 25/04/13, which is also a date when read as year, month and day. */
  mayStartWithYear?: boolean;
}

type Parts = (string | undefined)[];

// prettier-ignore
const MONTHS = [
  'january', 'february', 'march', 'april', 'may', 'june', 'july', 'august', 'september', 'october', 'november', 'december',
];

/** The last two-digit year that lies in the 2000s. It is Luxon's too, so `dateFormat` agrees. */
const LAST_SHORT_YEAR = 60;

const WEEKDAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?`;
const DAY = String.raw`(\d\d?)(?:st|nd|rd|th)?`;
const MONTH_NAME = String.raw`([a-z]{3,9})`;
const YEAR = String.raw`(\d{4}|\d\d)`;
const GAP = '[ ,./-]{1,3}';
// Web server logs put a colon after the year. After two digits it belongs to a time: "Jan 31 10:00:00" has no year.
const THEN_TIME = String.raw`(?:(?:T|(?<=\d{4}):|,?\s+(?:at )?)(\d.*))?`;

const SPELLINGS: [RegExp, (parts: Parts) => DateReadings][] = [
  [spelling(String.raw`(\d{4})([/.-])(\d\d?)\2(\d\d?)`), ([year, , month, day]) => fixed(year, Number(month), day)],
  [spelling(String.raw`(\d\d?)([/-]|\. ?)(\d\d?)\2${YEAR}`), eitherOrder],
  [spelling(`${DAY}(?:${GAP})?${MONTH_NAME}(?:${GAP})?${YEAR}`), ([day, month, year]) => named(year, month, day)],
  [spelling(`${MONTH_NAME}${GAP}${DAY}${GAP}${YEAR}`), ([month, day, year]) => named(year, month, day)],
  [spelling(String.raw`(\d{4})${GAP}${MONTH_NAME}${GAP}${DAY}`), ([year, month, day]) => named(year, month, day)],
];

const COMPACT = /^((?:19|20)\d\d)(\d\d)(\d\d)(?:T(\d\d)(\d\d)(\d\d)(.*))?$/;

/** Reads the spellings that need no pattern and have marks between their parts. */
export function dateReadings(text: string): DateReadings | undefined {
  for (const [pattern, read] of SPELLINGS) {
    const parts = pattern.exec(text)?.slice(1);
    if (!parts) continue;
    const readings = read(parts);
    const clock = parts.at(-1);
    if (clock) readings.time = timeOfDay(clock);
    return (readings.dayFirst || readings.monthFirst) && (!clock || readings.time) ? readings : undefined;
  }
  return undefined;
}

/** Reads ISO 8601's basic form: `20250131` or `20250131T143000Z`. */
export function compactDateReadings(text: string): DateReadings | undefined {
  const [, year, month, day, hour, minute, second, rest] = COMPACT.exec(text) ?? [];
  return year ? dateReadings(`${year}-${month}-${day}${hour ? `T${hour}:${minute}:${second}${rest}` : ''}`) : undefined;
}

function spelling(date: string): RegExp {
  return new RegExp(`^${WEEKDAY}${date}${THEN_TIME}$`, 'i');
}

function eitherOrder([first = '', mark, second = '', year = '']: Parts): DateReadings {
  const readings = fixed(year, Number(second), first);
  if (Number(first) !== Number(second))
    readings.monthFirst = calendarDate(fullYear(year), Number(first), Number(second));
  readings.dotted = mark?.startsWith('.');
  readings.mayStartWithYear =
    !readings.dotted &&
    [first, second, year].every((part) => part.length === 2) &&
    calendarDate(fullYear(first), Number(second), Number(year)) !== undefined;
  return readings;
}

function named(year: string | undefined, monthName = '', day: string | undefined): DateReadings {
  const start = monthName.toLowerCase();
  return fixed(year, MONTHS.findIndex((month) => month.startsWith(start)) + 1, day);
}

function fixed(year = '', month: number, day: string | undefined): DateReadings {
  const date = calendarDate(fullYear(year), month, Number(day));
  return { dayFirst: date, monthFirst: date, shortYear: year.length === 2 ? Number(year) : undefined };
}

function fullYear(text: string): number {
  const year = Number(text);
  return text.length > 2 ? year : year + (year <= LAST_SHORT_YEAR ? 2000 : 1900);
}
