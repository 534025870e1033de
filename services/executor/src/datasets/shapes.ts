import type { Binding } from '#contracts/batch_processor';
import { Layout } from '#contracts/dataset';
import type { Job } from '#contracts/job';
import { outputsOf } from '#job/jobs/outputs';
import { hasRoutes, hasSideEffects } from '#job/kinds/kinds';
import type { DatasetShape } from './datasets';
import { outputLayout, outputSettings } from './output-layout';
import type { DatasetRecord } from './records';

export function outputShape(job: Job, binding: Binding, input: DatasetRecord): DatasetShape {
  const { outputFields, openEnded } = binding;
  // A later node reads numbers by the dialect of the file that they came from.
  const layout = outputLayout(input, binding);
  const shape = { name: 'output', fields: outputFields, openEnded, layout, header: job.output?.header ?? input.header };
  if (!hasRoutes(job)) return { ...shape, kind: 'output', settings: outputSettings(input, binding, job.input) };
  const routes = outputsOf(job).map(({ route, output }) => {
    return { name: route, fields: output.fields, header: output.header ?? input.header };
  });
  return { ...shape, kind: 'routed', routes };
}

/** Of the input that a job's output goes back to, through any earlier nodes. Empty if a call or a query gives it. */
export function sourceDigestOf(job: Job, { layout, digest }: DatasetRecord): string {
  return hasSideEffects(job) || job.input?.query !== undefined ? '' : (layout?.sourceDigest ?? digest);
}

export function rejectsShape({ fields, layout }: DatasetRecord): DatasetShape {
  return {
    kind: 'rejects',
    name: 'rejects',
    fields,
    header: true,
    layout: Layout.create({ files: layout?.files, columnTypes: layout?.columnTypes }),
  };
}
