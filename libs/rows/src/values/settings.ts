import type { Input } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { DateFormat } from './date-format';
import type { DecimalMark } from './number-spellings';
import { TimeZone } from './time-zone';

/** What a job says about its values. */
export interface Settings {
  decimalMark: DecimalMark | undefined;
  dateFormat: DateFormat;
  timeZone: TimeZone | undefined;
}

/** @throws InvalidError */
export function settingsOf({ decimalMark, dateFormat, timeZone }: Input): Settings {
  return {
    decimalMark: decimalMarkOf(decimalMark),
    dateFormat: new DateFormat(dateFormat),
    timeZone: timeZone === '' ? undefined : new TimeZone(timeZone),
  };
}

export function decimalMarkOf(text: string): DecimalMark | undefined {
  if (text === '.' || text === ',') return text;
  if (text === '') return undefined;
  throw new InvalidError(`input.decimalMark must be "." or ",", not "${text}".`);
}
