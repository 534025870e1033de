import { decodeRow, rowNumber, type EncodedRow } from '#rows/block';
import type { RowMoves } from '../datasets/row-moves';
import type { RowSet } from '../datasets/row-set';
import type { FullPlan } from '../executions/executions';
import type { Mark } from '../executions/marks';
import { RowMarks } from '../executions/row-marks';
import { managesKeys } from './key-rules';

const OF_THE_KEY: Mark[] = ['PINNED', 'RENEWED'];

interface Move {
  moves: RowMoves;
  /** The rows as they were called. */
  earlierRows: AsyncIterable<EncodedRow[]>;
  plan: FullPlan;
  /** Of the present input. */
  succeeded: RowSet;
}

const CALLED: Mark[] = ['SENT', 'REFUSED', 'UNCERTAIN', 'UNRECORDED'];

/**
 * The same marks, at the places that their rows have moved to. A usual key follows from a row's number and cells, so
 * a row could now get the key of an equal one that had its number. Each that has yet to succeed is therefore given
 * either the key that it had or a new one.
 */
export async function moveMarks(marks: RowMarks, { moves, earlierRows, plan, succeeded }: Move) {
  const moved = new RowMarks(succeeded.range);
  const add = (mark: Mark, row: number, value = ''): void => moved.add({ mark, firstRow: row, lastRow: row, value });
  for await (const rows of earlierRows) {
    for (const row of rows) {
      const number = rowNumber(row);
      const place = moves.placeOf(number);
      if (!place) continue;
      for (const mark of marks.of(number)) {
        if (!OF_THE_KEY.includes(mark)) add(mark, place, mark === 'FAILED_LATE' ? marks.lateFailures.get(number) : '');
      }
      // A row that may be sent again keeps its key. That includes a success, which a table may yet refuse.
      const keepsKey = succeeded.has(place)
        ? plan.load?.round === 0
        : !managesKeys(plan.job) || CALLED.some((mark) => marks.has(mark, number));
      if (keepsKey) add('PINNED', place, marks.keySeed(decodeRow(row)));
    }
  }
  for (const row of succeeded.missing()) if (!moved.has('PINNED', row)) add('RENEWED', row, plan.history);
  return moved;
}
