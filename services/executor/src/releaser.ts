import { Injectable } from '@nestjs/common';
import { PreconditionError } from '#platform/errors';
import { hasEnded } from '#job/jobs/states';
import { Store } from '#platform/store/store';
import { Datasets } from './datasets/datasets';
import { DatasetRecord } from './datasets/records';
import { ReplaceableFileRecord } from './delivery/records';
import { MarkRecord } from './executions/marks';
import { Executions } from './executions/executions';
import { ExecutionRecord, PlanRecord } from './executions/records';

/** Frees what an ended execution holds. If this is cut short, the collector finds the datasets that are left. */
@Injectable()
export class Releaser {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly store: Store,
  ) {}

  /** Deletes its input, unless its output is a view of that, and keeps its results. */
  async releaseInput(id: string): Promise<void> {
    const execution = await this.ended(id);
    if (!execution?.inputDataset) return;
    const inputs = await this.ownInputs(execution);
    await this.store.write((db) => db.update(ExecutionRecord, { id }, { sourceDataset: '', inputDataset: '' }));
    const { stored } = await this.datasets.contents(execution.outputDataset);
    await this.delete(inputs.filter((input) => input !== stored));
  }

  async release(id: string): Promise<void> {
    const execution = await this.ended(id);
    if (!execution) return;
    const inputs = await this.ownInputs(execution);
    await this.store.write(async (db) => {
      await db.delete(ExecutionRecord, { id });
      await db.delete(PlanRecord, { execution: id });
      await db.delete(MarkRecord, { execution: id });
      await db.delete(ReplaceableFileRecord, { execution: id });
    });
    const parts = await this.store.read((db) =>
      db.find(DatasetRecord, { select: { id: true }, where: { partOf: id } }),
    );
    await this.delete([...inputs, execution.outputDataset, execution.rejectsDataset, ...parts.map((part) => part.id)]);
    await this.store.reclaimSpace();
  }

  private async ended(id: string): Promise<ExecutionRecord | null> {
    const execution = await this.executions.find(id);
    if (execution && !hasEnded(execution)) throw new PreconditionError(`Execution "${id}" has not ended.`);
    return execution;
  }

  /** An upload may serve other runs too, so it is left to the collector. */
  private async ownInputs(execution: ExecutionRecord): Promise<string[]> {
    const { job } = await this.executions.planOf(execution);
    const { sourceDataset, inputDataset, outputDataset } = execution;
    if (job.input?.dataset !== undefined) return inputDataset === sourceDataset ? [] : [inputDataset];
    // Once `releaseInput` has run, only an output that is a view of the input still names it.
    return [sourceDataset, inputDataset, (await this.datasets.contents(outputDataset)).stored].filter(Boolean);
  }

  private async delete(datasets: string[]): Promise<void> {
    for (const id of new Set(datasets)) await this.datasets.delete(id);
  }
}
