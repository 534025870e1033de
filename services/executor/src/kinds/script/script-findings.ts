import { Injectable } from '@nestjs/common';
import type { Report } from '#contracts/run';
import { outputsOf } from '#job/jobs/outputs';
import { MAX_COLUMNS, tooManyRoutedKeys } from '#rows/column-limit';
import { isPerBatch } from '#job/scripts/batch-files';
import { Datasets } from '../../datasets/datasets';
import type { FullPlan } from '../../executions/executions';
import { Segments } from '../../datasets/routes/segments';
import { cancelLimit, cancelMessage, firstToReach } from './cancel-policy';
import { RouteViews } from '../../datasets/routes/route-views';

/** Completes the report of a script's try, and finds what must fail it. It does nothing for other jobs. */
@Injectable()
export class ScriptFindings {
  constructor(
    private readonly datasets: Datasets,
    private readonly segments: Segments,
    private readonly views: RouteViews,
  ) {}

  /** The report with the size of each route, or with the model of a training. */
  async addTo(report: Report, { job, outputDataset }: FullPlan): Promise<Report> {
    if (job.script?.training) return { ...report, model: await this.modelIn(outputDataset) };
    const { routes, warnings } = structuredClone(report);
    for (const route of routes) {
      const results = await this.datasets.get(outputDataset);
      const { count, unfilled } = await this.views.view(results, { dataset: outputDataset, route: route.name });
      route.rows = count;
      const where = route.name ? `"${route.name}"` : 'the output';
      warnings.push(...unfilled.map((field) => `No row routed to ${where} had the field "${field}".`));
    }
    return { ...report, routes, warnings };
  }

  /** Why its segments keep the run from completing. Those of earlier tries count too. */
  async objection(plan: FullPlan): Promise<string | undefined> {
    const limit = cancelLimit(plan.job);
    const segment = await firstToReach(this.segments.of(plan.outputDataset), limit);
    return segment ? cancelMessage(segment, limit) : this.excessOfColumns(plan);
  }

  /** Each segment has kept to the limit, but together they may not. */
  private async excessOfColumns({ job, outputDataset: dataset }: FullPlan): Promise<string | undefined> {
    if (!job.script) return undefined;
    const results = await this.datasets.get(dataset);
    for (const { route } of outputsOf(job).filter(({ output }) => !isPerBatch(output.file))) {
      const { fields } = await this.views.view(results, { dataset, route });
      if (fields.length > MAX_COLUMNS) return tooManyRoutedKeys(route);
    }
    return undefined;
  }

  /** The model is committed with the last row, so a try that finds no row left to do still reports it. */
  private async modelIn(results: string): Promise<string> {
    for await (const { status, firstRow } of this.segments.of(results)) {
      if (status === 'COMMITTED') return (await this.segments.get(results, firstRow)).state;
    }
    return '';
  }
}
