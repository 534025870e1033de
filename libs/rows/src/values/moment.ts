export interface CalendarDate {
  year: number;
  /** From 1. */
  month: number;
  day: number;
}

export interface TimeOfDay {
  /** Since midnight. 24:00, with which data loggers end a day, is 86,400. */
  seconds: number;
  nanos: number;
  /** Minutes east of UTC, if the text says. */
  offset?: number;
}

/** A date and perhaps a time, as written: no zone has been applied. */
export interface Moment {
  date: CalendarDate;
  time?: TimeOfDay;
}

export const DAY_MS = 86_400_000;

const MONTH_LENGTHS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** The date, if the calendar has it. */
export function calendarDate(year: number, month: number, day: number): CalendarDate | undefined {
  const isLeapYear = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const length = month === 2 && isLeapYear ? 29 : (MONTH_LENGTHS[month - 1] ?? 0);
  return year >= 1 && year <= 9999 && day >= 1 && day <= length ? { year, month, day } : undefined;
}

/** The moment in milliseconds since 1970, as if it were in UTC, without its fraction of a second. */
export function wallClockMs({ date, time }: Moment): number {
  // Date.UTC would move the years 1 to 99 into the 1900s.
  return new Date(0).setUTCFullYear(date.year, date.month - 1, date.day) + (time?.seconds ?? 0) * 1000;
}

/** With its point, in 0, 3, 6 or 9 digits, as protobuf writes it. */
export function fractionOfSecond(nanos: number): string {
  return nanos === 0 ? '' : `.${String(nanos).padStart(9, '0')}`.replace(/(?:000)+$/, '');
}
