import { cellText } from '#platform/rows/cell';
import { badLine } from '../bad-input';
import type { Entry } from './grid';
import { isValue } from './likeness';

export const TOTALS_LABEL = /^(?:(?:grand )?totals?|sum|summe|gesamt|totaal|totale):?$/i;

/** Refuses a last row that seems to add up the others, since a call made for it would count everything twice. */
export function refuseTotals(name: string, { line, text, cells }: Entry): void {
  const [label = '', ...rest] = cells.map(cellText);
  const figures = rest.map((cell) => cell.trim()).filter((cell) => cell !== '');
  const unquoted = text.startsWith(label);
  if (unquoted && TOTALS_LABEL.test(label) && figures.length > 0 && figures.every(isValue)) {
    throw badLine(
      name,
      line,
      `the last row looks like a line of totals. Set input.comment: "${label}" to skip lines that start that way, ` +
        'or input.comment: "" if it is a row.',
    );
  }
}
