import { closest, distance } from 'fastest-levenshtein';
import { Variable, type Job } from '#sdk';
import { InvalidError } from '#platform/errors';

/** The job's variables with the values of `--var`. `templates` are those that flags add to the job. */
export function variablesWith(job: Job, values: Record<string, string>, templates: unknown): Job['variables'] {
  const declared = Object.keys(job.variables);
  const changed = Object.entries(values).map(([name, value]) => {
    const variable = declared.includes(name) ? job.variables[name] : undefined;
    if (variable?.readOnly) throw new InvalidError(`--var ${name}: that variable is read-only.`);
    // A new name is allowed, since it tells runs apart. But a slip would leave the real variable at its default.
    if (!variable && declared.length > 0 && !JSON.stringify([job, templates]).includes(`{${name}`)) {
      const nearest = closest(name, declared);
      if (!Object.hasOwn(values, nearest) && distance(name.toLowerCase(), nearest.toLowerCase()) <= 2) {
        throw new InvalidError(`--var ${name}: the job has no such variable. Did you mean ${nearest}?`);
      }
    }
    return [name, Variable.create({ type: variable?.type, value })];
  });
  return { ...job.variables, ...Object.fromEntries(changed) };
}
