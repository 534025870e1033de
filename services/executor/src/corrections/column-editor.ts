import type { Input } from '#contracts/job';
import { cellJson, cellText, hasNoValue, type Cell } from '#rows/cell';
import { unguardFormula } from '#rows/formulas';
import type { DecimalMark } from '#rows/values/number-spellings';
import { quoted, ValueError } from '#rows/values/value-error';
import { Convention } from '#contracts/batch_processor';
import { readersFor, type Readers } from '#rows/values/readers';
import { unlessUnfit } from '../tables/loading/row-converter';
import { asType, typeOf, type CellType, type ColumnSurvey } from './column-types';
import { isResaved, misread } from './resaved';
import type { Saving } from './saving';
import { ISO_DATE, isoReadings } from './resaved-dates';
import { hasLostDigits } from './resaved-numbers';

/** A cell of a rejected row, and what the corrected file has in its place. */
export interface Pair {
  original: Cell;
  saved: Cell;
  /** Why the row was rejected. */
  code: string;
}

export interface Circumstances {
  /** JSON Lines has types of its own, and never comes from a spreadsheet. */
  saving: Saving | 'json';
  /** See `RedriveRunRequest.as_typed`. */
  asTyped: boolean;
  /** Whether the input comes from delimited text, at first hand or through earlier nodes. */
  isDelimited: boolean;
  /** The mark of the input's numbers, where neither the job nor the column tells. */
  usualMark: DecimalMark;
  settings: Input;
}

const LEADING_ZERO = /^0\d+$/;
const PLAIN_NUMBER = /^-?\d+([.,]\d+)?$/;
const TYPE_NAMES = { number: 'a number', boolean: 'true or false', json: 'a JSON object or array' };

/** Tells the edited cells of one column from the untouched ones, and gives the edited ones the column's type. */
export class ColumnEditor {
  /** Whether the column can hold nothing but strings. */
  private readonly isText: boolean;
  private readonly keepsZeros: boolean;
  /** Set if the column holds numbers or dates. */
  private readonly readers: Readers | undefined;
  private readonly dateOrder: 'dayFirst' | 'monthFirst' | undefined;

  /**
   * @param survey of the rows that were not rejected, since a wrong type is often why a row was.
   * @param convention how the run has read the column, if as numbers or dates.
   */
  constructor(
    pairs: Pair[],
    private readonly survey: ColumnSurvey,
    private readonly circumstances: Circumstances,
    convention: Convention | undefined,
  ) {
    convention ??= survey.decimalMark && Convention.create({ decimalMark: survey.decimalMark });
    this.readers = convention && readersFor(circumstances.settings, convention);
    const isTyped = (type: CellType): boolean =>
      survey.has(type) || pairs.some(({ original }) => typeOf(original) === type);
    this.isText = circumstances.isDelimited && !(['number', 'boolean', 'json'] as const).some(isTyped);
    const padded = pairs.filter(({ original }) => LEADING_ZERO.test(cellText(original)));
    this.keepsZeros = padded.filter(({ original, saved }) => saved === original).length > padded.length / 2;
    const isShownSo = (order: 'dayFirst' | 'monthFirst') =>
      pairs.filter(({ original, saved }) => original && isoReadings(cellText(saved))[order] === original).length;
    const lead = isShownSo('dayFirst') - isShownSo('monthFirst');
    this.dateOrder = lead === 0 ? undefined : lead > 0 ? 'dayFirst' : 'monthFirst';
  }

  /** Whether the cell differs, but only in a way that a spreadsheet changes one by itself. */
  isResaved(pair: Pair): boolean {
    const { saving, asTyped } = this.circumstances;
    const [was, saved] = [cellText(pair.original), this.unguarded(pair)];
    const now = cellText(saved);
    if (saving === 'json' || asTyped || was === now) return false;
    // The other rows have kept their leading zeros, so it was not a spreadsheet that took them off this one.
    if (this.keepsZeros && LEADING_ZERO.test(was) && !hasLostDigits(now)) return false;
    // Respelling a value that could not be read is the very correction that its error asks for.
    const isPlain = now.length <= 15 && (PLAIN_NUMBER.test(now) || ISO_DATE.test(now));
    if (pair.code === 'BAD_VALUE' && isPlain && this.isUnreadable(was)) return false;
    return isResaved(pair.original, saved, saving);
  }

  /** The cell to go on with. @throws ValueError if an edit has been damaged, or does not fit the column. */
  cellOf(pair: Pair): Cell {
    const { saving, settings } = this.circumstances;
    const { isText } = this;
    const { original } = pair;
    const saved = this.unguarded(pair);
    const text = cellText(saved);
    if (text === cellText(original)) {
      // In JSON, 100 for "100" is a correction. A cell that the row lacks was written as null.
      return saving === 'json' && !isText && cellJson(saved) !== cellJson(original) ? saved : original;
    }
    if (this.isResaved(pair)) return original;
    if (settings.nullValues.includes(text)) return null;
    if (text === '') return isText ? '' : saving === 'json' ? saved : undefined;
    if (saving !== 'json') this.refuseDamage(cellText(original), text);
    return this.typed(saved, original);
  }

  private isUnreadable(text: string): boolean {
    if (!this.readers) return false;
    const { decimal, date, instant } = this.readers;
    return hasLostDigits(text) || [decimal, date, instant].every((read) => unlessUnfit(() => read(text)) === undefined);
  }

  private unguarded({ original, saved }: Pair): Cell {
    const isGuardable = typeof saved === 'string' && this.circumstances.saving !== 'json';
    return isGuardable ? unguardFormula(saved, cellText(original)) : saved;
  }

  private refuseDamage(was: string, now: string): void {
    if (this.circumstances.asTyped) return;
    if (hasLostDigits(now) && !/e/i.test(was)) {
      throw new ValueError(`${quoted(now)} has lost its digits. Format the cell as text, and type the number again`);
    }
    const garbled = was
      .match(/\P{ASCII}/gu)
      ?.find((letter) => now.includes(misread(letter)) && !was.includes(misread(letter)));
    if (garbled) {
      throw new ValueError(
        `${quoted(now)} has "${misread(garbled)}" for "${garbled}". Open the file as UTF-8, or mend that`,
      );
    }
  }

  private typed(saved: Cell, original: Cell): Cell {
    const { saving } = this.circumstances;
    const { survey, isText } = this;
    const hasOwnType = saving === 'json' || (saving === 'workbook' && typeof saved !== 'string');
    const isOpenToIt =
      survey.has(typeOf(saved)) || (!survey.type && (saving === 'json' || typeOf(original) !== 'date'));
    if (hasOwnType && !isText && isOpenToIt) return saved;

    // In a column of several types, a cell keeps the one that it had, unless that is text among other things.
    const own = typeOf(original);
    const type = (survey.has(own) && own !== 'text' ? own : survey.type) ?? own ?? 'text';
    if (type === 'date') return this.asDate(cellText(saved));
    if (type === 'text')
      return saving === 'json' && typeOf(saved) === 'json' && !isText ? saved : this.asText(saved, original);
    const value = asType(saved, type, saving === 'semicolons');
    if (!hasNoValue(value)) return value;
    if (saving === 'json' || own === 'text' || survey.has('text')) return saved;
    throw new ValueError(
      `${quoted(saved)} is not ${TYPE_NAMES[type]}, as the column's values are. For another type, correct the rejects as JSON Lines`,
    );
  }

  /** A number gets the input's decimal mark. */
  private asText(saved: Cell, original: Cell): string {
    const { settings, usualMark, saving, asTyped } = this.circumstances;
    const text = cellText(saved);
    const mark = settings.decimalMark || this.survey.decimalMark;
    const holdsNumbers = Boolean(this.survey.decimalMark) || /^-?\d+(\.\d+)?$/.test(cellText(original));
    const isLocalNumber = saving === 'semicolons' && !asTyped && holdsNumbers && /^-?\d+,\d+$/.test(text);
    return typeOf(saved) === 'number' || isLocalNumber ? text.replace(/[.,]/, mark ?? usualMark) : text;
  }

  /** A spreadsheet saves a date in the local style, however it was typed. */
  private asDate(text: string): string {
    const { saving, asTyped } = this.circumstances;
    if (saving === 'json' || asTyped) return text;
    const readings = isoReadings(text);
    const { dayFirst, monthFirst } = readings;
    if (!dayFirst || !monthFirst || dayFirst === monthFirst) return dayFirst ?? monthFirst ?? text;
    if (this.dateOrder) return readings[this.dateOrder]!;
    throw new ValueError(`${quoted(text)} could be ${dayFirst} or ${monthFirst}. Write one of those, or save as .xlsx`);
  }
}
