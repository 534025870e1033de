import { compareNumber } from 'lossless-json';
import { cellText, type Cell } from '#rows/cell';
import { numberReadings, type DecimalMark } from '#rows/values/number-spellings';
import type { Saving } from './saving';

const UNIT = /\s*[%\p{Sc}]\s*/u;
/** With no plus, no grouping and no zeros to spare. */
const GENERAL_FORMAT = /^-?(0|[1-9]\d*)([.,]\d*[1-9])?$/;
const SCIENTIFIC_FORMAT = /^-?\d([.,]\d+)?E[+-]\d{2,3}$/;
const KEPT_DIGITS = 15;
/** Excel cuts a fraction to fit a column of about this many characters. */
const SHOWN_CHARACTERS = 10;

/** Whether a spreadsheet that took the text for a number would save it as this cell. */
export function isResavedNumber(was: string, saved: Cell, saving: Saving): boolean {
  const now = cellText(saved);
  const [unit, savedUnit] = [was, now].map((text) => UNIT.exec(text)?.[0].trim());
  const marks: DecimalMark[] = saving === 'commas' ? ['.'] : ['.', ','];
  const valuesOf = (text: string): string[] =>
    marks.flatMap((mark) => numberReadings(text.replace(UNIT, ''))[mark] ?? []);

  if (typeof saved === 'number') {
    const scaled = valuesOf(was).map((value) => (unit === '%' ? String(Number(value) / 100) : value));
    return scaled.some((value) => isSameNumber(value, now) || isRounded(value, saved));
  }
  // A percentage or an amount of money keeps its sign, and gets two decimals.
  const isShown = unit ? /[.,]\d\d\b/.test(now) : GENERAL_FORMAT.test(now) || SCIENTIFIC_FORMAT.test(now);
  if (unit !== savedUnit || !isShown) return false;
  const shown = numberReadings(now.replace(UNIT, ''))[saving !== 'commas' && now.includes(',') ? ',' : '.'];
  return shown !== undefined && valuesOf(was).some((value) => isShownAs(value, shown));
}

/** Whether the text is what a spreadsheet leaves of a long identifier, such as `1.23457E+11`. */
export function hasLostDigits(text: string): boolean {
  return SCIENTIFIC_FORMAT.test(text) && Math.abs(Number(text.replace(',', '.'))) >= 1e11;
}

function isShownAs(value: string, shown: string): boolean {
  if (isSameNumber(value, shown) || isRounded(value, Number(shown))) return true;
  const error = Math.abs(Number(value) - Number(shown));
  if (shown.includes('E')) return error <= Math.abs(Number(value)) * (/e/i.test(value) ? 5e-3 : 1e-5);
  const [decimals = 0, shownDecimals = 0] = [value, shown].map((text) => text.split('.')[1]?.length ?? 0);
  const isCut = shown.length >= SHOWN_CHARACTERS && shownDecimals > 0 && decimals > shownDecimals;
  return isCut && error <= 0.501 * 10 ** -shownDecimals;
}

/** Excel drops the digits that it cannot keep, and LibreOffice rounds them. */
function isRounded(value: string, saved: number): boolean {
  const lastPlace = 10 ** (Math.floor(Math.log10(Math.abs(saved))) + 1 - KEPT_DIGITS);
  const isShortened = digitCount(value) > KEPT_DIGITS && digitCount(String(saved)) <= KEPT_DIGITS;
  return isShortened && Math.abs(Number(value) - saved) <= 1.1 * lastPlace;
}

function digitCount(number: string): number {
  return number.replaceAll(/e.*|\D/gi, '').replaceAll(/^0+|0+$/g, '').length;
}

function isSameNumber(a: string, b: string): boolean {
  return Number(a) === Number(b) && (Number(a) === 0 || compareNumber(a, b) === 0);
}
