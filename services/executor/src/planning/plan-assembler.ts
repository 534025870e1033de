import { Injectable } from '@nestjs/common';
import { Plan } from '#contracts/executor';
import { kindOf } from '#job/kinds/kinds';
import { newId } from '#platform/ids';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import type { DatasetRecord } from '../datasets/records';
import { routeId } from '../datasets/routes/route-ids';
import { planLastRow } from '../partitioning/batch-plan';
import { Segments } from '../datasets/routes/segments';
import { partitionRanges } from '../partitioning/partition-plan';
import type { FullPlan } from '../executions/executions';

export interface Ingredients
  extends
    Pick<FullPlan, 'job' | 'binding' | 'sourceDataset' | 'outputDataset' | 'rejectsDataset'>,
    Partial<Pick<Plan, 'dryRun' | 'partial' | 'lastRow' | 'batchEnds' | 'log' | 'load'>> {
  input: DatasetRecord;
  limit?: number;
}

/** Completes a plan with what its datasets hold already, and so with what is left to do. */
@Injectable()
export class PlanAssembler {
  constructor(
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly segments: Segments,
  ) {}

  async assemble(ingredients: Ingredients): Promise<Plan> {
    const { job, input, outputDataset, rejectsDataset, limit = 0, batchEnds: earlierEnds = [] } = ingredients;
    const total = await this.datasets.count(input.id);
    const done = await this.reader.rowSet([outputDataset, rejectsDataset], { first: 1, last: total });
    const { routes } = await this.datasets.get(outputDataset);

    let { lastRow: limitRow = 0 } = ingredients;
    let taken = 0;
    for (const row of limit > 0 ? done.missing() : []) {
      limitRow = row;
      if (++taken === limit) break;
    }
    const ranges = partitionRanges(total, job.partition);
    const { lastRow, batchEnds } = planLastRow(job, ranges, { lastRow: limitRow, batchEnds: earlierEnds });
    const openPartitions = [...ranges.keys()].filter((index) => {
      const [firstOpen = Infinity] = done.missing(ranges[index]);
      return firstOpen <= (lastRow || total);
    });

    return Plan.create({
      ...ingredients,
      job: kindOf(job).withDescriptors(() => undefined),
      columns: input.fields,
      files: input.layout?.files ?? [],
      inputDataset: input.id,
      rows: {
        total,
        succeeded: await this.datasets.count(outputDataset),
        rejected: await this.datasets.count(rejectsDataset),
      },
      cancelledRows: await this.segments.cancelledRows(outputDataset, rejectsDataset),
      routes: routes.map(({ name }) => ({ name, dataset: routeId({ dataset: outputDataset, route: name }) })),
      skipped: input.layout?.skipped ?? [],
      lastRow,
      batchEnds,
      openPartitions,
      history: newId(),
      warnings: [],
    });
  }
}
