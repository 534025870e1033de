import { Injectable } from '@nestjs/common';
import { LessThanOrEqual, type EntityManager } from 'typeorm';
import { Metrics } from '#platform/metrics';
import { decodeRow, rowNumber, type EncodedRow } from '#rows/block';
import { encodeReject } from '#rows/reject';
import { routedRowsOf } from '#rows/routed';
import { hasSideEffects } from '#job/kinds/kinds';
import { insertBlocks } from '../datasets/blocks';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import { BatchRecord, BlockRecord } from '../datasets/records';
import { Executions, Superseded } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { historyOf, NewMarks } from '../history/marks';
import type { RefusedRow } from '../tables/loading/load';

/** Turns succeeded rows that a database has refused into rejected ones. */
@Injectable()
export class Refusals {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly metrics: Metrics,
  ) {}

  /** Each block's rows move in one transaction, and only those that still have a result, so it is safe to repeat. */
  async record(claimed: ExecutionRecord, refused: RefusedRow[]): Promise<void> {
    if (refused.length === 0) return;
    const rejects = await this.asRejects(claimed, refused);
    const isRefused = (row: EncodedRow): boolean => rejects.has(rowNumber(row));
    const plan = await this.executions.planOf(claimed);
    const { id: dataset, kind } = await this.datasets.get(claimed.outputDataset);

    for await (const blocks of this.reader.blocks(dataset)) {
      for (const block of blocks.filter((rows) => rows.some(isRefused))) {
        const lost = block.filter(isRefused);
        const changed = await this.executions.change(claimed, async (execution, db) => {
          if (execution.deliveries !== claimed.deliveries) throw new Superseded();
          await db.delete(BlockRecord, { dataset, firstRow: rowNumber(block[0]!) });
          await insertBlocks(db, dataset, [block.filter((row) => !isRefused(row))]);
          await insertBlocks(
            db,
            claimed.rejectsDataset,
            lost.map((row) => [rejects.get(rowNumber(row))!]),
          );
          // Their calls were served, so they must keep their keys.
          if (hasSideEffects(plan.job))
            await new NewMarks().addAll('UNCERTAIN', lost.map(rowNumber)).insert(db, historyOf(claimed, plan));
          if (kind === 'routed') await uncountRouted(db, dataset, lost);
          execution.succeeded -= lost.length;
          execution.rejected += lost.length;
        });
        if (!changed) throw new Superseded();
        this.metrics.rows.inc({ outcome: 'rejected' }, lost.length);
      }
    }
  }

  /** By row number, with the cells that the input has. */
  private async asRejects({ inputDataset }: ExecutionRecord, refused: RefusedRow[]): Promise<Map<number, EncodedRow>> {
    const failures = new Map(refused.map((row) => [row.number, row]));
    const rejects = new Map<number, EncodedRow>();
    for await (const blocks of this.reader.blocks(inputDataset, { first: 1, last: refused.at(-1)!.number })) {
      for (const row of blocks.flat()) {
        const failure = failures.get(rowNumber(row));
        if (failure) rejects.set(failure.number, encodeReject(decodeRow(row), failure));
      }
    }
    return rejects;
  }
}

/** Takes results of one block, which lies within one batch, off the sizes of that batch's routes. */
async function uncountRouted(db: EntityManager, dataset: string, results: EncodedRow[]): Promise<void> {
  const { firstRow, routes } = await db.findOneOrFail(BatchRecord, {
    where: { dataset, firstRow: LessThanOrEqual(rowNumber(results[0]!)) },
    order: { firstRow: 'DESC' },
  });
  const main = routes.findIndex(({ name }) => name === '');
  for (const result of results) for (const { route = main } of routedRowsOf(result).routed) routes[route]!.rows--;
  await db.update(BatchRecord, { dataset, firstRow }, { routes });
}
