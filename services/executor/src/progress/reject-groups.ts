import { Injectable } from '@nestjs/common';
import type { DatasetRow } from '#contracts/dataset';
import type { GetRejectGroupsResponse } from '#contracts/progress';
import type { RejectReason } from '#contracts/run';
import type { EncodedRow } from '#rows/block';
import { objectJson } from '#rows/cell';
import { fileFinder } from '#rows/places';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import { Views } from '../datasets/views';
import { groupRejects } from '../delivery/findings';

const ROWS_SHOWN = 50;
// Ten groups must fit in one message.
const CHARS_SHOWN = 64 << 10;

/** Why rows were rejected, with the first rows for each reason. */
@Injectable()
export class RejectGroups {
  constructor(
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly views: Views,
  ) {}

  async of(rejects: string): Promise<GetRejectGroupsResponse> {
    const dataset = await this.datasets.get(rejects);
    const { fields, rowOf } = await this.views.rowView(dataset);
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
    const reasons = await groupRejects(this.reader.rows(rejects), { files: dataset.layout?.files, onRow });
    return { fields, groups: reasons.map((reason) => ({ reason, firstRows: shown.get(reason)!.rows })) };
  }
}
