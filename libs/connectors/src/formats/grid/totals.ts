import { cellText } from '#rows/cell';
import { badLine } from '../core/bad-input';
import type { Entry } from './grid';
import { columnOf, isValue } from './likeness';
import type { SampleRow } from './sample';

export const TOTALS_LABEL = /^(?:(?:grand )?totals?|sum|summe|gesamt|totaal|totale):?$/i;
/** What psql and sqlcmd print below a result. */
export const ROW_COUNT = /^\(\d+ rows?(?: affected)?\)$/;

/**
 * Refuses a last row that seems to add up or count the others, since a call made for it would count everything twice.
 * @param others a sample of the rows above it.
 */
export function refuseTotals(name: string, { line, text, cells }: Entry, others: SampleRow[]): void {
  if (ROW_COUNT.test(text)) {
    const advice = 'Set input.comment: "(" to skip lines that start that way, or input.comment: "" if it is a row.';
    throw badLine(name, line, `the last row, ${text}, looks like a count of the others. ${advice}`);
  }
  if (others.length < 2) return;
  const texts = cells.map(cellText);
  const place = texts.findIndex(Boolean);
  const [label = '', ...rest] = texts.slice(place);
  const figures = rest.map((cell) => cell.trim()).filter(Boolean);
  if (!TOTALS_LABEL.test(label) || figures.length === 0 || !figures.every(isValue)) return;

  const start = text.slice(0, text.indexOf(label) + label.length);
  const isOrdinaryValue = place > 0 && columnOf(others, place).includes(label);
  if (start.includes('"') || isOrdinaryValue || isTooSmall(texts, others)) return;
  // In a workbook, a comment is told by the first cell only.
  const skip = start ? `Set input.comment: ${JSON.stringify(start)} to skip lines that start that way` : 'Delete it';
  throw badLine(
    name,
    line,
    `the last row looks like a line of totals. ${skip}, or set input.comment: "" if it is a row.`,
  );
}

/** Whether the row is full and each figure is less than one above it, as for a company called Total. */
function isTooSmall([, ...figures]: string[], others: SampleRow[]): boolean {
  const isCount = (text: string) => /^\d+$/.test(text);
  return figures.every((figure, i) => {
    const column = columnOf(others, i + 1);
    return isCount(figure) && column.every(isCount) && column.some((other) => Number(other) > Number(figure));
  });
}
