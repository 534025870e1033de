import { cellText, type Cell } from '#rows/cell';
import { booleanOf } from '#rows/values/booleans';
import { isResavedDate } from './resaved-dates';
import { isResavedNumber } from './resaved-numbers';
import type { Saving } from './saving';

const SPREADSHEET_ERROR = /^(#[\p{Lu}\d/]+[?!]?|Err:\d+)$/u;

/**
 * Whether opening a file in a spreadsheet and saving it can turn the first cell into the second, with nobody touching
 * it. That goes one way only: `007` becomes `7`, but whoever made `007` of `7` meant it.
 */
export function isResaved(original: Cell, saved: Cell, saving: Saving): boolean {
  const [was, now] = [cellText(original), cellText(saved)];
  return (
    isResavedText(was, now) ||
    isResavedBoolean(was, saved) ||
    isResavedFormula(was, now) ||
    isResavedNumber(was, saved, saving) ||
    isResavedDate(was, now, saving)
  );
}

/** UTF-8 as Excel on Windows shows it, where `ë` is `Ã«`. */
export function misread(text: string): string {
  return new TextDecoder('windows-1252').decode(Buffer.from(text));
}

function isResavedText(was: string, now: string): boolean {
  const [before, after] = [plainText(was), plainText(now)];
  if (before === after || plainText(misread(was)) === after) return true;
  // A character that the file's encoding lacks becomes a question mark, or two if it is an emoji.
  const isKept = (unit: string, at: number): boolean => unit === after[at] || (unit > '\x7f' && after[at] === '?');
  const units = before.length === after.length ? before.split('') : [...before];
  return units.length === after.length && units.every(isKept);
}

/** A cell holds line breaks of one kind, and no other control character but the tab. */
function plainText(text: string): string {
  return text.replaceAll(/\r\n?/g, '\n').replaceAll(/(?![\t\n])\p{Cc}/gu, '');
}

function isResavedBoolean(was: string, saved: Cell): boolean {
  const now = cellText(saved);
  const isSpreadsheets = typeof saved === 'boolean' || /^\p{Lu}{4,}$/u.test(now);
  const isWord = /^\p{L}{4,}$/u.test(was.trim());
  return isSpreadsheets && isWord && booleanOf(now) !== undefined && booleanOf(now) === booleanOf(was);
}

/** Excel takes `-abc` for a formula that it cannot work out, and the phone number `+1-555-0100` for one that it can. */
function isResavedFormula(was: string, now: string): boolean {
  if (!/^[-+=@]/.test(was)) return false;
  if (SPREADSHEET_ERROR.test(now) || now === `=${was}`) return true;
  const terms = /^([-+]\d+){2,}$/.test(was) ? was.split(/(?=[-+])/) : [];
  return terms.length > 0 && String(terms.reduce((sum, term) => sum + Number(term), 0)) === now;
}
