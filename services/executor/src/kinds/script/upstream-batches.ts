import type { Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import type { Datasets } from '../../datasets/datasets';
import { parseRouteId } from '../../datasets/routes/route-ids';
import type { Segments } from '../../datasets/routes/segments';

/** With `batches: UPSTREAM`, the last row of each batch in the input that is made of these datasets. Otherwise none. */
export async function upstreamBatchEnds(
  datasets: Datasets,
  segments: Segments,
  from: string[],
  { script, partition }: Job,
): Promise<number[]> {
  if (script?.batches !== 'UPSTREAM') return [];
  if (partition?.fixedSize || (partition?.fixedCount ?? 1) > 1)
    throw new InvalidError('script.batches: UPSTREAM cannot go with partition, which would cut its batches.');
  if (from.length === 0) throw notFedByScripts();
  const ends: number[] = [];
  let rows = 0;
  for (const { dataset, route } of from.map(parseRouteId)) {
    if ((await datasets.get(dataset)).kind !== 'routed') throw notFedByScripts();
    for await (const { routes, status } of segments.of(dataset)) {
      const size = routes.find(({ name }) => name === route)?.rows ?? 0;
      rows += size;
      if (size > 0 && status === 'COMMITTED') ends.push(rows);
    }
  }
  return ends;
}

function notFedByScripts(): InvalidError {
  return new InvalidError("script.batches: UPSTREAM is for a workflow's node whose `from` names only scripts.");
}
