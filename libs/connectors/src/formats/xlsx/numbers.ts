import { DAY_MS } from '#rows/values/moment';
import { zeroPadder } from './zero-padding';

/** Turns a stored number into the value that its cell's format makes of it. */
export type NumberReader = (stored: number) => number | string;

const DAYS_TO_YEAR_10000 = 2_958_466;

/** Excel shows 15 digits. What lies beyond them in a fraction is the noise of binary arithmetic. */
export function plainNumber(stored: number): number {
  return Number.isInteger(stored) ? stored : Number(stored.toPrecision(15));
}

/** @param format a format code, or the number of a built-in one. */
export function numberReader(format: string | number, from1904: boolean): NumberReader {
  const code = typeof format === 'string' ? format : builtInCode(format);
  const symbols = code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|General/gi, '');
  const hasTime = /[hs]/i.test(symbols);
  const hasDate = /[yd]/i.test(symbols) || (/m/i.test(symbols) && !hasTime);
  if (!hasDate && !hasTime) {
    const pad = zeroPadder(code);
    return (stored) => {
      const number = plainNumber(stored);
      return pad(number) ?? number;
    };
  }

  const elapsed = symbols.includes('[');
  return (days) => {
    if (days < 0 || days >= DAYS_TO_YEAR_10000) return plainNumber(days);
    const ms = Math.round(days * DAY_MS);
    if (elapsed || (!hasDate && days < 1)) return clock(ms);
    const date = new Date(epoch(days, from1904) + ms).toISOString().slice(0, 10);
    return hasTime || ms % DAY_MS !== 0 ? `${date}T${clock(ms % DAY_MS)}` : date;
  };
}

/** A code of the same kind, which is all that matters here. The ranges from 27 and 50 are East Asian. */
function builtInCode(id: number): string {
  const within = (first: number, last: number) => id >= first && id <= last;
  if (id === 22) return 'yyyy-mm-dd hh:mm';
  if (id === 46) return '[h]:mm:ss';
  if (within(18, 21) || within(32, 33) || within(45, 47)) return 'hh:mm:ss';
  return within(14, 17) || within(27, 36) || within(50, 58) ? 'yyyy-mm-dd' : 'General';
}

/** Excel counts a 29 February 1900 that never was, as day 60. */
function epoch(days: number, from1904: boolean): number {
  return from1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, days < 60 ? 31 : 30);
}

function clock(ms: number): string {
  const hours = String(Math.floor(ms / 3_600_000)).padStart(2, '0');
  return hours + new Date(ms).toISOString().slice(13, ms % 1000 === 0 ? 19 : 23);
}
