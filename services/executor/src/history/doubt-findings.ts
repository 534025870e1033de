import { decodeBlock, type Row } from '#rows/block';
import { linesBetween } from '#rows/places';
import type { Store } from '#platform/store/store';
import { hasSideEffects } from '#job/kinds/kinds';
import { spansOf } from '../datasets/blocks';
import type { DatasetReader } from '../datasets/dataset-reader';
import type { FullPlan } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { historyOf } from '../executions/marks';
import { RowMarks } from '../executions/row-marks';

/** Up to so many rows are listed one by one. Any more are given as ranges. */
const SINGLE_LINES = 20;
const MOST_RANGES = 50;
/** The warning is the only place that names the rows which were called again, so it has room for more. */
const MOST_REPEATED_RANGES = 1000;

/** What a try must say about calls that may have taken effect. */
interface Doubts {
  /** For the message of a try that leaves such rows without a result. */
  left: string;
  warnings: string[];
}

export async function findDoubts(store: Store, reader: DatasetReader, execution: ExecutionRecord, plan: FullPlan) {
  const doubts: Doubts = { left: '', warnings: [] };
  if (!hasSideEffects(plan.job)) return doubts;
  const all = { first: 1, last: execution.total };
  const marks = await RowMarks.read(store, historyOf(execution, plan), all);
  const lines = (rows: number[], mostRanges = MOST_RANGES) => describeLines(reader, rows, plan, mostRanges);

  const left = marks.rows('LEFT_IN_DOUBT');
  if (left.length > 0) {
    const again = left.length === 1 ? 'that row again, with the same key' : 'those rows again, with the same keys';
    doubts.left = `${await lines(left)} may have taken effect, and running it again sends ${again}.`;
  }
  const rebatched = marks.rows('REBATCHED');
  if (rebatched.length > 0) {
    const why = 'in a batch of another size, and the new batches have other idempotency keys.';
    doubts.warnings.push(`${await lines(rebatched)} may have taken effect ${why} Check the service for duplicates.`);
  }
  const repeated = marks.rows('REPEATED').filter((row) => !marks.has('REBATCHED', row));
  if (repeated.length > 0) {
    const why = 'since no result had been saved for the earlier call. The idempotency key was the same.';
    const count =
      repeated.length > SINGLE_LINES ? ` That is ${repeated.length.toLocaleString('en-US')} rows in all.` : '';
    doubts.warnings.push(`${await lines(repeated, MOST_REPEATED_RANGES)} may have been called twice, ${why}${count}`);
  }
  if (execution.exemptRejects > 0) {
    const rejected = await reader.rowSet([plan.rejectsDataset], all);
    const exempt = await lines(marks.rows('EXEMPT').filter((row) => rejected.has(row)));
    const what = execution.exemptRejects === 1 ? 'is' : 'are';
    doubts.warnings.push(
      `${exempt} may have taken effect, and ${what} rejected outside the failure budget. Check with the service before a redrive.`,
    );
  }
  return doubts;
}

async function describeLines(
  reader: DatasetReader,
  rows: number[],
  { inputDataset, files }: FullPlan,
  mostRanges: number,
) {
  async function rowAt(row: number): Promise<Row> {
    for await (const { data } of reader.stretch(inputDataset, { first: row, last: row })) return decodeBlock(data)[0]!;
    throw new Error(`The input has no row ${row}.`);
  }
  const spans = rows.length <= SINGLE_LINES ? rows.map((row) => [row, row] as const) : spansOf(rows);
  const parts = [];
  for (const [firstRow, lastRow] of spans.slice(0, mostRanges)) {
    const first = await rowAt(firstRow);
    parts.push(linesBetween(first, firstRow === lastRow ? first : await rowAt(lastRow), files));
  }
  const more = rows.filter((row) => row >= (spans[mostRanges]?.[0] ?? Infinity)).length;
  return `${rows.length === 1 ? 'Line' : 'Lines'} ${parts.join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}
