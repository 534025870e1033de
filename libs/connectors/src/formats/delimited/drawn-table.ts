import { badLine } from '../core/bad-input';
import type { Line } from '../core/passages';

/** A title and a top border may stand above the names. */
const LINES_TO_RULE = 4;
const JOINED_RULE = /^(?:\+?[-=]+\+[-=+]*|[┌├]?─+[┼┬][─┼┬┐┤]*|-\[ RECORD 1 \][-+]*)$/;
const PLAIN_RULE = /^(?:-{3,}|─{3,})$/;

/** Refuses a table as psql draws it for a terminal, whose rules and padding would pass for rows and values. */
export function refuseDrawnTable(name: string, lines: Line[]): void {
  const rule = lines.slice(0, LINES_TO_RULE).find(({ text }, i) => {
    // The rule of a single column has no joints, and is known by the padding above and below it.
    const isPadded = lines[i - 1]?.text.startsWith(' ') && /^[ (]/.test(lines[i + 1]?.text ?? ' ');
    return JOINED_RULE.test(text) || (PLAIN_RULE.test(text) && isPadded);
  });
  if (!rule) return;
  throw badLine(
    name,
    rule.number,
    'this is a table drawn for a terminal, as psql prints it. Export it as CSV, with psql --csv. ' +
      `If the line is a row, set input.dataLine: ${rule.number}.`,
  );
}
