import type { DateReadings } from './date-spellings';

/** Programs differ on the century of these two-digit years: spreadsheets turn at 30, and POSIX at 69. */
const DISPUTED_YEARS = { from: 30, to: 68 };

export const NEEDS_ZONE = 'names no time zone. Set input.timeZone, for example to UTC or Europe/Berlin';

/** Why a date cannot be read until its order is known, worded to follow the value. */
export function orderDoubt({ dayFirst, monthFirst, mayStartWithYear }: DateReadings): string | undefined {
  if (mayStartWithYear) {
    return 'could start with its day, month or year. Set input.dateFormat, for example to dd/MM/yy or yy/MM/dd';
  }
  if (dayFirst && monthFirst && dayFirst !== monthFirst) {
    return 'could start with its day or its month. Set input.dateFormat, for example to dd/MM/yyyy or MM/dd/yyyy';
  }
  return undefined;
}

export function centuryDoubt({ shortYear }: DateReadings): string | undefined {
  if (shortYear === undefined || shortYear < DISPUTED_YEARS.from || shortYear > DISPUTED_YEARS.to) return undefined;
  return (
    `could be in 19${shortYear} or 20${shortYear}. Write the year in full, or set ` +
    'input.dateFormat, for example to dd/MM/yy, to read 00 to 60 as 2000 to 2060'
  );
}
