import { cellText, type Cell } from '../cell';
import { numberReadings, type DecimalMark } from './number-spellings';
import { quoted, ValueError } from './value-error';

const PLAIN_INTEGER = /^-?(?:0|[1-9]\d*)$/;
const JSON_NUMBER = /^(-?)(0|[1-9]\d*)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;
const NOT_FINITE = /^(?:nan|([+\u2212-]?)inf(?:inity)?)$/i;

/** Spreadsheets round a number of this many digits to a form like 1.23457E+11 when they save it as text. */
const ROUNDED_FROM_DIGITS = 12;

/** @param strict whether a value that only the other mark can read is refused, as it is within a column. */
export function numberReaders(mark: DecimalMark | undefined, strict: boolean) {
  const decimal = (cell: Cell): string => {
    const text = cellText(cell);
    const pointIsDecimal = typeof cell !== 'string' || mark !== ',';
    if ((pointIsDecimal ? JSON_NUMBER : PLAIN_INTEGER).test(text)) return text;
    return choose(text);
  };

  const real = (cell: Cell): number => {
    if (typeof cell === 'number') return cell;
    const notFinite = typeof cell === 'string' && NOT_FINITE.exec(cell.trim());
    if (notFinite) return notFinite[1] === undefined ? NaN : ['', '+'].includes(notFinite[1]) ? Infinity : -Infinity;
    const value = Number(decimal(cell));
    if (!Number.isFinite(value)) throw new ValueError(`${quoted(cell)} is too large a number`);
    return value;
  };

  const integer = (cell: Cell): bigint => {
    const text = cellText(cell);
    return PLAIN_INTEGER.test(text) ? BigInt(text) : wholeNumber(decimal(cell), cell);
  };

  function choose(text: string): string {
    const readings = numberReadings(text);
    const preferred = mark && readings[mark];
    if (preferred) return preferred;

    const { '.': withPoint, ',': withComma } = readings;
    const any = withPoint ?? withComma;
    if (!any) throw new ValueError(`${quoted(text)} is not a number`);
    if (mark && strict) throw new ValueError(`${quoted(text)} is not a number with "${mark}" as its decimal mark`);
    if (withPoint && withComma && withPoint !== withComma && text.includes(',')) {
      throw new ValueError(
        `${quoted(text)} could be ${withPoint} or ${withComma}. Set input.decimalMark to "." or ","`,
      );
    }
    return any;
  }

  return { decimal, real, integer };
}

/** Works on the digits, because a double would round a 64-bit integer. */
function wholeNumber(decimal: string, cell: Cell): bigint {
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = JSON_NUMBER.exec(decimal) ?? [];
  const digits = (whole + fraction).replace(/^0+/, '');
  if (digits === '') return 0n;

  const length = digits.length - fraction.length + Number(exponent);
  if (length <= 0 || /[1-9]/.test(digits.slice(length))) throw new ValueError(`${quoted(cell)} is not a whole number`);
  if (length > digits.length && length >= ROUNDED_FROM_DIGITS) {
    throw new ValueError(
      `${quoted(cell)} may have lost digits, as long numbers do when a spreadsheet saves them. Write it out in full`,
    );
  }
  return BigInt(sign + digits.slice(0, length).padEnd(length, '0'));
}
