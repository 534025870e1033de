import { outputsOf } from '#job/jobs/outputs';
import { hasRoutes } from '#job/kinds/kinds';
import { batchFile, isPerBatch } from '#job/scripts/batch-files';
import { routeId } from '../datasets/routes/route-ids';
import type { FullPlan } from '../executions/executions';
import type { RouteViews } from '../datasets/routes/route-views';

export interface Destination {
  dataset: string;
  file: string;
}

/** Lists the files that a complete run is delivered to. */
export async function* destinationFiles(
  routes: RouteViews,
  { job, outputDataset }: FullPlan,
): AsyncGenerator<Destination> {
  for (const { route, output } of outputsOf(job)) {
    const { file } = output;
    const ref = { dataset: outputDataset, route };
    if (hasRoutes(job) && isPerBatch(file)) {
      for await (const { batch, dataset } of routes.parts(ref)) yield { dataset, file: batchFile(file, batch) };
    } else if (file) yield { dataset: routeId(ref), file };
  }
}
