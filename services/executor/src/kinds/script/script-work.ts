import { Injectable } from '@nestjs/common';
import type { EncodedRow } from '#rows/block';
import type { Attempt, Ledger, Work } from '../../checkpoints/ledger';
import { DatasetReader } from '../../datasets/dataset-reader';
import { Datasets } from '../../datasets/datasets';
import type { RowRange } from '../../datasets/row-set';
import type { FullPlan } from '../../executions/executions';
import { Segments } from '../../datasets/routes/segments';
import { partitionRanges } from '../../partitioning/partition-plan';
import { ScriptLedger } from './script-ledger';

@Injectable()
export class ScriptWork implements Work {
  /** A script calls nothing, and the row that it is on may never end. */
  readonly finishesRowsInFlight = false;

  constructor(
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly segments: Segments,
  ) {}

  openLedger({ claim, commit, range }: Attempt): Promise<Ledger> {
    return new ScriptLedger(claim, commit, this.reader, this.segments).recover(claim.rows, range);
  }

  /**
   * A row's result depends on the rows before it, and a corrected row may even
   * end a segment somewhere else, so every partition with a rejected row is run again from its start.
   */
  async outputForRedrive({ job, rows, outputDataset, rejectsDataset }: FullPlan): Promise<string> {
    const output = await this.datasets.get(outputDataset);
    const rejected = await this.reader.rowSet([rejectsDataset], { first: 1, last: rows.total });
    const clean = partitionRanges(rows.total, job.partition).filter((range) => !rejected.hasAny(range));
    const copy = await this.datasets.create(output, this.blocksIn(output.id, clean));
    for (const range of clean) await this.segments.copy(output.id, copy.id, range);
    return copy.id;
  }

  private async *blocksIn(dataset: string, ranges: RowRange[]): AsyncGenerator<EncodedRow[][]> {
    for (const range of ranges) yield* this.reader.blocks(dataset, range);
  }
}
