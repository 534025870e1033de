import type { Binding } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { fold, listed } from '#rows/names';

/** A misspelled name in `input.types` would leave its column as text. A script checks its own record types. */
export function checkDeclaredColumns(job: Job, columns: string[], { outputFields, openEnded }: Binding): void {
  // A new table takes the types of the reply's fields too, and only a schema says which those are.
  const table = job.output?.table;
  if (job.script || columns.length === 0 || (table && openEnded)) return;
  const filled = Object.keys({ ...job.mapping, ...job.parameters });
  const known = new Set([...columns, ...filled, ...(table ? outputFields : [])].map(fold));
  const name = Object.keys(job.input?.types ?? {}).find((it) => !known.has(fold(it)));
  if (name === undefined) return;
  throw new InvalidError(`input.types: there is no column "${name}". The columns are: ${listed(columns)}.`);
}
