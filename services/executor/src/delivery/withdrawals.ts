import { Injectable } from '@nestjs/common';
import { LessThanOrEqual, type EntityManager } from 'typeorm';
import { inParts } from '#platform/in-parts';
import { Metrics } from '#platform/metrics';
import { Store } from '#platform/store/store';
import { decodeRow, rowNumber, type EncodedRow } from '#rows/block';
import { encodeReject } from '#rows/reject';
import { decodeResult } from '#rows/result';
import { hasSideEffects } from '#job/kinds/kinds';
import { insertBlocks } from '../datasets/blocks';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import { SegmentRecord, DatasetRecord } from '../datasets/records';
import { rowsAmong } from '../datasets/row-cursor';
import { Executions, Superseded, type FullPlan } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { historyOf, NewMarks } from '../executions/marks';
import { readLateFailures } from '../executions/row-marks';
import type { RefusedRow } from '../tables/loading/load';

const ROWS_PER_TRANSACTION = 5000;

/** Turns succeeded rows into rejected ones: those that a database has refused, and those whose call has failed late. */
@Injectable()
export class Withdrawals {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly metrics: Metrics,
    private readonly store: Store,
  ) {}

  /** Returns the execution with the counts that it has afterwards. */
  async recordLateFailures(claimed: ExecutionRecord, plan: FullPlan): Promise<ExecutionRecord> {
    const late = await readLateFailures(this.store, historyOf(claimed, plan));
    if (late.size === 0) return claimed;
    const failures = [...late].map(([number, message]) => ({ number, code: 'NOT_AWAITED', message }));
    await this.record(claimed, failures);
    const { succeeded, rejected } = await this.executions.get(claimed.id);
    return { ...claimed, succeeded, rejected };
  }

  /** Only rows that still have a result are withdrawn, so it is safe to repeat. */
  async record(claimed: ExecutionRecord, refused: Omit<RefusedRow, 'line'>[]): Promise<void> {
    if (refused.length === 0) return;
    const { outputDataset: id, inputDataset, rejectsDataset } = claimed;
    const plan = await this.executions.planOf(claimed);
    const { kind } = await this.datasets.get(id);
    const { withdrawn } = await this.datasets.contents(id);
    const failures = new Map(refused.map((row) => [row.number, row]));
    const results = await rowsAmong(this.reader.rows(id), failures.keys());
    const inputs = await rowsAmong(this.reader.rows(inputDataset), results.keys());

    for (const lost of inParts([...results.keys()], ROWS_PER_TRANSACTION)) {
      const rejects = lost.map((row) => [encodeReject(decodeRow(inputs.get(row)!), failures.get(row)!)]);
      for (const row of lost) withdrawn.add(row);
      const changed = await this.executions.change(claimed, async (execution, db) => {
        if (execution.deliveries !== claimed.deliveries) throw new Superseded();
        await db.update(DatasetRecord, { id }, { withdrawn: withdrawn.toString() });
        await insertBlocks(db, rejectsDataset, rejects);
        // Their calls were served, so they must keep their keys.
        if (hasSideEffects(plan.job))
          await new NewMarks().addAll('UNCERTAIN', lost).insert(db, historyOf(claimed, plan));
        if (kind === 'routed')
          await uncountRouted(
            db,
            id,
            lost.map((row) => results.get(row)!),
          );
        execution.succeeded -= lost.length;
        execution.rejected += lost.length;
      });
      if (!changed) throw new Superseded();
      this.metrics.rows.inc({ outcome: 'rejected' }, lost.length);
    }
  }
}

/** Takes a script's results, which are in order, off the sizes of their segments' routes. */
async function uncountRouted(db: EntityManager, dataset: string, results: EncodedRow[]): Promise<void> {
  while (results.length > 0) {
    const { firstRow, routes } = await db.findOneOrFail(SegmentRecord, {
      where: { dataset, firstRow: LessThanOrEqual(rowNumber(results.at(-1)!)) },
      order: { firstRow: 'DESC' },
    });
    const main = routes.findIndex(({ name }) => name === '');
    for (const result of results.splice(results.findIndex((row) => rowNumber(row) >= firstRow))) {
      for (const { route = main } of decodeResult(result).rows) routes[route]!.rows--;
    }
    await db.update(SegmentRecord, { dataset, firstRow }, { routes });
  }
}
