import type { Saving } from './saving';

/** A date or a time as it is written, with no guess at which of its numbers is the month. */
interface Written {
  /** A month that is named counts as its number. */
  parts: number[];
  /** "iso", "named", or else the character between the numbers. */
  style: string;
  seconds: number | undefined;
}

export const ISO_DATE = /^\d{4}-\d\d-\d\d$/;

const CLOCK = /(?:^|[T ])(\d{1,3}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?:\s?([AP])M)?$/i;
const DATE = /^(?:\d{1,4}|\p{L}{3,10})(?:(?:[-/ ]|[.,] ?|(?<=\p{L}))(?:\d{1,4}|(?<!\p{L})\p{L}{3,10})){1,2}\.?$/u;
const LANGUAGES = ['en', 'de', 'fr', 'es', 'it', 'nl', 'pt'];
const LONGEST_DATE = 40;

let monthNames: string[][] | undefined;

/** Whether a spreadsheet that took the text for a date or a time would save it as the other. */
export function isResavedDate(was: string, now: string, saving: Saving): boolean {
  const [before, after] = [written(was), written(now)];
  if (!before || !after || !isSameTime(before.seconds, after.seconds)) return false;
  if (before.parts.length === 0) return after.parts.length === 0;
  if (after.parts.length < 3 && after.style !== 'named') return false;
  // In text, a date is saved in the local style. Whoever wrote it the ISO way meant to.
  if (after.style === 'iso' && saving !== 'workbook' && (before.style !== 'iso' || now.includes('T'))) return false;
  if (before.style === 'iso' && before.parts[1]! > 12) return false;
  if (before.style === after.style && before.style !== 'named') {
    return before.parts.every((part, at) => isSamePart(part, after.parts[at]));
  }
  const left = [...after.parts];
  return before.parts.every((part) => {
    const at = left.findIndex((other) => isSamePart(part, other));
    return at >= 0 && left.splice(at, 1).length > 0;
  });
}

/** The ISO dates that a local one such as `3/4/2025` can mean, with the day first and with the month first. */
export function isoReadings(text: string): { dayFirst?: string; monthFirst?: string } {
  const [, a, separator, b, year] = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)$/.exec(text) ?? [];
  if (!a || !b || !year) return {};
  // Spreadsheets take the years from 30 for the last century's.
  const century = year.length === 4 ? '' : year < '30' ? '20' : '19';
  const iso = (month: string, day: string): string | undefined =>
    Number(month) > 12 ? undefined : `${century}${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  return { dayFirst: iso(b, a), monthFirst: separator === '.' ? undefined : iso(a, b) };
}

function written(text: string): Written | undefined {
  if (text.length > LONGEST_DATE) return undefined;
  const clock = CLOCK.exec(text.trim());
  const date = text.trim().slice(0, clock?.index);
  if (date ? !DATE.test(date) : !clock) return undefined;
  const parts = (date.match(/\d+|\p{L}+/gu) ?? []).map((part) => (/\d/.test(part) ? Number(part) : monthOf(part)));
  if (parts.some(Number.isNaN)) return undefined;
  const style = ISO_DATE.test(date) ? 'iso' : /\p{L}/u.test(date) ? 'named' : (/\D/.exec(date)?.[0] ?? '');
  return { parts, style, seconds: clock ? secondsOf(clock) : undefined };
}

function secondsOf([, hours, minutes, seconds = '0', half]: RegExpExecArray): number {
  const hour = half ? (Number(hours) % 12) + (half.toUpperCase() === 'P' ? 12 : 0) : Number(hours);
  return 3600 * hour + 60 * Number(minutes) + Number(seconds.replace(',', '.'));
}

/** NaN if the word is no month. */
function monthOf(word: string): number {
  monthNames ??= Array.from({ length: 12 }, (_, month) =>
    LANGUAGES.map((language) => new Date(2000, month).toLocaleString(language, { month: 'long' }).toLowerCase()),
  );
  const start = word.toLowerCase().replace('mrz', 'märz');
  return monthNames.findIndex((names) => names.some((name) => name.startsWith(start))) + 1 || NaN;
}

/** Excel shows a time without its seconds, or without their fraction. */
function isSameTime(was: number | undefined, now: number | undefined): boolean {
  if (was === undefined || now === undefined) return now === undefined && !was;
  return [was, Math.floor(was), Math.round(was), was - (was % 60)].includes(now);
}

/** A year may gain or lose its century. */
function isSamePart(a: number, b = NaN): boolean {
  return a === b || (Math.min(a, b) < 100 && Math.max(a, b) >= 1900 && a % 100 === b % 100);
}
