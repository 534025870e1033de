import { Injectable } from '@nestjs/common';
import type { RestoreInputRequest } from '#contracts/executor';
import { PreconditionError } from '#platform/errors';
import { Store } from '#platform/store/store';
import { isSameInput } from '#rows/input-digest';
import { Datasets } from '../datasets/datasets';
import { Snapshots } from '../datasets/snapshots';
import { FileGuard } from '../delivery/file-guard';
import { Executions, type FullPlan } from '../executions/executions';
import { historyOf } from '../executions/marks';
import { ExecutionRecord } from '../executions/records';
import { RowMarks } from '../executions/row-marks';
import { DatasetReader } from '../datasets/dataset-reader';

/** Readies a workflow's node for more rows, while the nodes before it still give the rows that it has had. */
@Injectable()
export class InputRestorer {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly snapshots: Snapshots,
    private readonly fileGuard: FileGuard,
    private readonly store: Store,
  ) {}

  /** @throws PreconditionError if it could not take them. */
  async restore({ executionId: id, from, fromName, digest }: RestoreInputRequest, signal: AbortSignal): Promise<void> {
    const execution = await this.executions.get(id);
    const plan = await this.executions.planOf(execution);
    await this.fileGuard.checkNextTry(execution, plan.job);
    if (plan.job.batch) await this.refuseBatchesInDoubt(execution, plan);
    if (execution.sourceDataset) return;

    const source = await this.snapshots.ofJob(plan.job, { from, fromName }, signal);
    if (digest && !isSameInput(digest, source.digest)) {
      await this.datasets.delete(source.id);
      throw new PreconditionError(`${source.name} no longer has the rows that it read. Start over with --fresh.`);
    }
    const restored = { sourceDataset: source.id, inputDataset: source.id };
    await this.store.write((db) => db.update(ExecutionRecord, { id, sourceDataset: '' }, restored));
  }

  /** More rows would move the borders of such a batch, and so change its key. */
  private async refuseBatchesInDoubt(execution: ExecutionRecord, plan: FullPlan): Promise<void> {
    const all = { first: 1, last: execution.total };
    const marks = await RowMarks.read(this.store, historyOf(execution, plan), all);
    const succeeded = await this.reader.rowSet([execution.outputDataset], all);
    if ([...marks.rows('UNCERTAIN'), ...marks.rows('SENT')].every((row) => succeeded.has(row))) return;
    throw new PreconditionError(
      'A batch of it may have taken effect, and would get a new key. Redrive that node first.',
    );
  }
}
