import { parse } from 'lossless-json';
import { cellOf, cellText, hasNoValue, type Cell } from '#rows/cell';
import { booleanOf } from '#rows/values/booleans';
import { numberReadings, type DecimalMark } from '#rows/values/number-spellings';
import { ISO_DATE } from './resaved-dates';

/** A `date` is text such as 2025-03-04, and `json` is an object or an array. */
export type CellType = 'text' | 'date' | 'number' | 'boolean' | 'json';

/** What the values of one of the input's columns are like. */
export class ColumnSurvey {
  /** That of the first number that is written as text and can be read in only one way. */
  decimalMark: DecimalMark | undefined;
  private readonly counts = new Map<CellType, number>();

  add(cell: Cell): void {
    const type = typeOf(cell);
    if (type) this.counts.set(type, (this.counts.get(type) ?? 0) + 1);
    if (this.decimalMark || typeof cell !== 'string' || !/\d[.,]\d/.test(cell)) return;
    const { '.': withPoint, ',': withComma } = numberReadings(cell);
    if (!withPoint !== !withComma) this.decimalMark = withPoint ? '.' : ',';
  }

  /** The commonest type, if there are values. */
  get type(): CellType | undefined {
    return [...this.counts].sort(([, a], [, b]) => b - a)[0]?.[0];
  }

  has(type: CellType | undefined): boolean {
    return type !== undefined && this.counts.has(type);
  }
}

export function typeOf(cell: Cell): CellType | undefined {
  if (hasNoValue(cell) || cell === '') return undefined;
  if (typeof cell === 'string') return ISO_DATE.test(cell) ? 'date' : 'text';
  if (typeof cell === 'object') return /^[[{]/.test(cell.json) ? 'json' : 'number';
  return typeof cell === 'number' ? 'number' : 'boolean';
}

/** The cell as a value of this type, or undefined if it is none. `1,234` is a number only with a decimal comma. */
export function asType(cell: Cell, type: 'number' | 'boolean' | 'json', hasDecimalComma: boolean): Cell {
  if (typeOf(cell) === type) return cell;
  const text = cellText(cell);
  if (type === 'boolean') return booleanOf(text);
  if (type === 'json') return typeOf(parsed(text)) === 'json' ? parsed(text) : undefined;
  const { '.': withPoint, ',': withComma } = numberReadings(text);
  const isInDoubt = withPoint && withComma && text.includes(',');
  if (isInDoubt) return hasDecimalComma ? parsed(withComma) : undefined;
  return parsed(withPoint ?? withComma ?? '');
}

function parsed(json: string): Cell {
  try {
    return cellOf(parse(json));
  } catch {
    return undefined;
  }
}
