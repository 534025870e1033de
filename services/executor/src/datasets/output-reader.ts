import { Injectable } from '@nestjs/common';
import { Store } from '#platform/store/store';
import { firstRowOf, joinBlock, movedTo, splitBlock, splitUndecoded, type EncodedRow } from '#rows/block';
import { MAX_COLUMNS } from '#rows/column-limit';
import { decodeResult, hasOnlyOrdinaryRows, outputRowsOf } from '#rows/result';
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
      if (hasOnlyOrdinaryRows(block)) yield block;
      else yield* this.unfold(splitBlock(block));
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

  private async *unfold(results: EncodedRow[]): AsyncGenerator<Buffer> {
    const rows: EncodedRow[] = [];
    for (const result of results) {
      const own = outputRowsOf(result);
      for (const row of own) rows.push(row);
      const storedIn = own.length === 0 && decodeResult(result).note?.storedIn;
      if (!storedIn) continue;
      yield joinBlock(rows.splice(0));
      // Its rows were stored with the place that the result had then, and a redrive of an earlier node may have moved it.
      const place = decodeResult(result);
      for await (const { data } of this.reader.stored(storedIn, ALL_ROWS)) {
        yield firstRowOf(data) === place.number ? data : joinBlock(splitBlock(data).map((row) => movedTo(place, row)));
      }
    }
    yield joinBlock(rows);
  }

  private async *summaries(dataset: DatasetRecord): AsyncGenerator<BlockSummary> {
    for await (const summary of this.ownSummaries(dataset)) {
      yield summary;
      for (const id of summary.longResults ?? []) yield* this.ownSummaries({ ...dataset, id });
    }
  }

  /** A block is read if it has lost rows since it was stored, or has replies and was stored by the first release. */
  private async *ownSummaries({ id, openEnded }: DatasetRecord): AsyncGenerator<BlockSummary> {
    const { stored, withdrawn } = await this.datasets.contents(id);
    for await (const blocks of blockIndex(this.store, stored, ALL_ROWS, { summary: true })) {
      for (const { firstRow, rowCount, spans, summary } of blocks) {
        const isWhole = withdrawn.isEmpty || !spans.some(([first, last]) => withdrawn.hasAny({ first, last }));
        if (isWhole && (summary || !openEnded)) yield summary ?? { outputRows: rowCount, replyKeys: [] };
        else {
          for await (const { data } of this.reader.stored(id, { first: firstRow, last: firstRow })) {
            yield summarize(splitUndecoded(data), openEnded);
          }
        }
      }
    }
  }
}
