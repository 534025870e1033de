import { isDeepStrictEqual } from 'node:util';
import { PreconditionError } from '#platform/errors';
import type { EncodedRow } from '#rows/block';
import { decodeReject, encodeReject } from '#rows/reject';
import { lineOf } from '#rows/places';
import type { DatasetReader } from '../datasets/dataset-reader';
import type { Datasets } from '../datasets/datasets';
import type { DatasetRecord } from '../datasets/records';
import type { ExecutionRecord } from '../executions/records';
import { sameCells } from '../datasets/row-cursor';

const WAY_OUT = 'Undo that, or start over with --fresh.';
const WAY_PAST_A_BAD_ROW = 'To go on past a bad row, leave it in the file and raise maxFailures.';

/**
 * Makes sure that a run can go on over an input that was edited between tries.
 * @throws PreconditionError unless every row that has succeeded is unchanged and in its place.
 */
export async function checkEditedInput(
  datasets: Datasets,
  reader: DatasetReader,
  earlier: ExecutionRecord,
  edited: DatasetRecord,
): Promise<void> {
  const { fields, layout } = await datasets.get(earlier.sourceDataset);
  if (!isDeepStrictEqual(fields, edited.fields)) {
    throw new PreconditionError(
      `The columns of ${edited.name} were ${fields.join(', ')} and are now ${edited.fields.join(', ')}. ${WAY_OUT}`,
    );
  }

  const total = await datasets.count(edited.id);
  const wayOut = total < earlier.total ? `${WAY_OUT} ${WAY_PAST_A_BAD_ROW}` : WAY_OUT;
  const succeeded = await reader.rowSet([earlier.outputDataset], { first: 1, last: earlier.total });
  const asRead = reader.cursor(earlier.sourceDataset);
  const asCalled = reader.cursor(earlier.inputDataset);
  const asEdited = reader.cursor(edited.id);
  for (let number = 1; number <= earlier.total; number++) {
    if (!succeeded.has(number)) continue;
    const [was, now] = [await asRead.seek(number), await asEdited.seek(number)];
    // A row that a redrive corrected may since have been corrected in the file too.
    if (sameCells(was?.cells, now?.cells) || sameCells((await asCalled.seek(number))?.cells, now?.cells)) continue;
    const what = now
      ? `line ${lineOf(now, edited.layout?.files)} is not the row`
      : `it ends before line ${lineOf(was!, layout?.files)}, a row`;
    throw new PreconditionError(`${edited.name} has changed: ${what} that already succeeded there. ${wayOut}`);
  }

  if (earlier.partitions > 1 && total !== earlier.total) {
    throw new PreconditionError(
      `${edited.name} had ${earlier.total} rows and now has ${total}, which its partitions do not fit. ${wayOut}`,
    );
  }
}

/** The earlier rejects whose rows are unchanged, at their new lines. An edited row gets another chance. */
export async function* standingRejects(reader: DatasetReader, earlier: ExecutionRecord, edited: DatasetRecord) {
  const asRead = reader.cursor(earlier.sourceDataset);
  const asEdited = reader.cursor(edited.id);
  for await (const rejects of reader.rows(earlier.rejectsDataset)) {
    const standing: EncodedRow[][] = [];
    for (const reject of rejects.map(decodeReject)) {
      const [was, now] = [await asRead.seek(reject.number), await asEdited.seek(reject.number)];
      if (now && sameCells(was?.cells, now.cells)) standing.push([encodeReject(now, reject)]);
    }
    yield standing;
  }
}
