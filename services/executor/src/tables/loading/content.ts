import { hash } from 'node:crypto';
import type { Binding } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import { hasSideEffects } from '#job/kinds/kinds';
import { tablesOf } from '#job/jobs/databases';
import { variableValues } from '#job/templates/template';

/**
 * The same for two jobs that make the same rows of the same input, whatever their names and their files'.
 * Empty where that cannot be told, as with a service's replies or a query, or where keys keep a row from doubling.
 */
export function contentOf(job: Job, { modules }: Binding, inputDigest: string): string {
  const tables = tablesOf(job);
  if (hasSideEffects(job) || job.input?.query !== undefined) return '';
  if (tables.every(({ output }) => output.key.length > 0)) return '';

  const filling = [job.mapping, job.parameters].map((it) => Object.entries(it).sort(byName));
  const scriptReadsVariables = modules.some(({ code }) => code.includes('variables'));
  const variables = [...variableValues(job.variables)]
    .filter(([name]) => scriptReadsVariables || JSON.stringify(filling).includes(name))
    .sort(byName);
  const script = [modules.map(({ code }) => code), job.script?.model];
  const outputs = tables.map(({ route, output }) => [route, output.fields]);
  return hash('sha256', JSON.stringify([inputDigest, filling, variables, script, outputs]));
}

function byName([a]: [string, string], [b]: [string, string]): number {
  return a < b ? -1 : 1;
}
