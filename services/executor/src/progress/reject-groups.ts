import type { DatasetRow } from '#contracts/dataset';
import type { GetRejectGroupsResponse } from '#contracts/progress';
import type { RejectReason } from '#contracts/run';
import type { EncodedRow } from '#rows/block';
import { objectJson } from '#rows/cell';
import { fileFinder } from '#rows/places';
import type { DatasetReader } from '../datasets/dataset-reader';
import { groupRejects } from '../delivery/findings';
import type { DatasetRecord } from '../datasets/records';
import { rejectsView } from '../datasets/rejects-view';

const ROWS_SHOWN = 50;
// Ten groups must fit in one message.
const CHARS_SHOWN = 64 << 10;

/** Why rows were rejected, with the first rows for each reason. */
export async function rejectGroups(reader: DatasetReader, dataset: DatasetRecord): Promise<GetRejectGroupsResponse> {
  const { fields, rowOf } = await rejectsView(dataset, reader.rows(dataset.id));
  const fileOf = fileFinder(dataset.layout?.files);
  const shown = new Map<RejectReason, { rows: DatasetRow[]; chars: number }>();
  const onRow = (reason: RejectReason, encoded: EncodedRow): void => {
    const group = shown.get(reason) ?? { rows: [], chars: 0 };
    shown.set(reason, group);
    if (group.rows.length === ROWS_SHOWN || group.chars > CHARS_SHOWN) return;
    const { number, line, cells } = rowOf(encoded);
    const json = objectJson(fields, cells);
    group.chars += json.length;
    if (group.chars <= CHARS_SHOWN) group.rows.push({ line, file: fileOf(number), json });
  };
  const reasons = await groupRejects(reader.rows(dataset.id), { files: dataset.layout?.files, onRow });
  return { fields, groups: reasons.map((reason) => ({ reason, firstRows: shown.get(reason)!.rows })) };
}
