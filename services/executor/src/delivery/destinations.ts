import { Injectable } from '@nestjs/common';
import { outputsOf } from '#job/jobs/outputs';
import { hasRoutes } from '#job/kinds/kinds';
import { batchFile, isPerBatch } from '#job/scripts/batch-files';
import { routeId } from '../datasets/routes/route-ids';
import type { FullPlan } from '../executions/executions';
import { RouteViews } from '../datasets/routes/route-views';

export interface Destination {
  dataset: string;
  file: string;
}

/** Lists the files that a complete run is delivered to. */
@Injectable()
export class Destinations {
  constructor(private readonly routes: RouteViews) {}

  async *of({ job, outputDataset }: FullPlan): AsyncGenerator<Destination> {
    for (const { route, output } of outputsOf(job)) {
      const { file } = output;
      const ref = { dataset: outputDataset, route };
      if (hasRoutes(job) && isPerBatch(file)) {
        for await (const { batch, dataset } of this.routes.parts(ref)) yield { dataset, file: batchFile(file, batch) };
      } else if (file) yield { dataset: routeId(ref), file };
    }
  }
}
