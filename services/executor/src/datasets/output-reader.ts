import { Injectable } from '@nestjs/common';
import { Store } from '#platform/store/store';
import { joinBlock, splitBlock } from '#rows/block';
import { MAX_COLUMNS } from '#rows/column-limit';
import { hasOnlyOrdinaryRows, outputRowsOf } from '#rows/result';
import { blockIndex } from './block-index';
import { summarize, type BlockSummary } from './block-summary';
import { DatasetReader } from './dataset-reader';
import { Datasets } from './datasets';
import type { DatasetRecord } from './records';
import { ALL_ROWS } from './row-set';

export interface OutputSummary {
  rows: number;
  /** In the order of the rows, so that they do not depend on timing. Undefined if they are too many for columns. */
  replyKeys: string[] | undefined;
}

/** Reads results that have no routes as the output rows that they hold. */
@Injectable()
export class OutputReader {
  constructor(
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly store: Store,
  ) {}

  async *blocks(dataset: string): AsyncGenerator<Buffer> {
    for await (const block of this.reader.inOrder(dataset)) {
      yield hasOnlyOrdinaryRows(block) ? block : joinBlock(splitBlock(block).flatMap(outputRowsOf));
    }
  }

  async summary(dataset: DatasetRecord): Promise<OutputSummary> {
    const room = MAX_COLUMNS - dataset.fields.length;
    const keys = new Map<string, number>();
    let rows = 0;
    for await (const { outputRows, replyKeys } of this.summaries(dataset)) {
      rows += outputRows;
      for (const [key, row] of keys.size > room ? [] : replyKeys) {
        if (row >= (keys.get(key) ?? Infinity)) continue;
        // Entered anew, so that the keys of one row stay in its order.
        keys.delete(key);
        keys.set(key, row);
      }
    }
    const inOrder = [...keys].sort((a, b) => a[1] - b[1]).map(([key]) => key);
    return { rows, replyKeys: keys.size > room ? undefined : inOrder };
  }

  /** A block is read if it has lost rows since it was stored, or has replies and was stored by the first release. */
  private async *summaries({ id, openEnded }: DatasetRecord): AsyncGenerator<BlockSummary> {
    const { stored, withdrawn } = await this.datasets.contents(id);
    for await (const blocks of blockIndex(this.store, stored, ALL_ROWS, { summary: true })) {
      for (const { firstRow, rowCount, spans, summary } of blocks) {
        const isWhole = withdrawn.isEmpty || !spans.some(([first, last]) => withdrawn.hasAny({ first, last }));
        if (isWhole && (summary || !openEnded)) yield summary ?? { outputRows: rowCount, replyKeys: [] };
        else {
          for await (const { data } of this.reader.stored(id, { first: firstRow, last: firstRow })) {
            yield summarize(splitBlock(data), openEnded);
          }
        }
      }
    }
  }
}
