import type { Convention } from '#contracts/batch_processor';
import type { Input } from '#contracts/job';
import type { Cell } from '../cell';
import { readBoolean } from './booleans';
import { dateReaders } from './date-readers';
import type { CalendarDate } from './moment';
import { numberReaders } from './number-readers';
import { decimalMarkOf, settingsOf } from './settings';

export { ValueError } from './value-error';

/** Each throws ValueError for a cell that is not of its type, an empty one included. */
export interface Readers {
  integer: (cell: Cell) => bigint;
  /** Also reads NaN and the infinities. */
  real: (cell: Cell) => number;
  /** A JSON number with every digit that was written. */
  decimal: (cell: Cell) => string;
  boolean: (cell: Cell) => boolean;
  date: (cell: Cell) => CalendarDate;
  /** RFC 3339 in UTC, down to nanoseconds. */
  instant: (cell: Cell) => string;
}

/**
 * The readers for a column, given the convention that `Survey` found for it. Without one, as for a parameter, each
 * value stands alone, and one that is ambiguous by itself needs a setting. Make them once, not for each row.
 *
 * @throws InvalidError if `decimalMark`, `dateFormat` or `timeZone` is wrong.
 */
export function readersFor(input: Input, convention?: Convention): Readers {
  const { decimalMark, dateFormat, timeZone } = settingsOf(input);
  return {
    ...numberReaders(decimalMark ?? decimalMarkOf(convention?.decimalMark ?? ''), convention !== undefined),
    ...dateReaders(dateFormat, dateFormat.dayFirst ?? convention?.dayFirst, timeZone),
    boolean: readBoolean,
  };
}

/** The settings for reading a value that a job file gives. There 1.5 is one and a half, however the input spells numbers. */
export function inputForConstant(input: Input, text: string): Input {
  return /^[-+]?\d*\.\d+$/.test(text) ? { ...input, decimalMark: '.' } : input;
}
