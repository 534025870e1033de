import type { HttpCall } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { fold } from '#rows/names';
import type { Scope } from '../../mapping/scope';

const ONLY_READS = ['GET', 'HEAD', 'OPTIONS'];
/** A placeholder as other tools write it: `:id`, `$id`, `<id>`, `[id]`, `{{id}}` or `%7Bid%7D`. */
const FOREIGN_PLACEHOLDER = /(?:[:$<[]|\{\{|%7B)([\p{L}_][\p{L}\d_]*)(?:[>\]]|\}\}|%7D)?/giu;

/**
 * For a job whose requests name no column. Its rows would succeed without having been sent, so it is refused, unless it
 * only reads and nothing in it suggests that a column was meant. Returns the warnings. @throws InvalidError
 */
export function checkSameRequest({ job, columns, rowCount }: Scope, call: HttpCall, method: string): string[] {
  if (columns.all.some((column) => columns.isUsed(column)) || rowCount === 1) return [];
  const same = 'Every row makes the same request';
  const advice = `Name a column in the URL, the query or the body, as in {${columns.all[0]?.name ?? 'id'}}.`;
  // Only a job that is being planned has a count. One that is under way is not stopped.
  if (!rowCount) return [`${same}. ${advice}`];

  for (const [written, name] of [call.url, ...Object.values(call.query)].join(' ').matchAll(FOREIGN_PLACEHOLDER)) {
    const column = columns.all.find((it) => fold(it.name) === fold(name!));
    if (column) throw new InvalidError(`${same}, since ${written} is no placeholder. Write {${column.name}}.`);
  }
  if (ONLY_READS.includes(method) && Object.keys(job.mapping).length === 0) return [`${same}. ${advice}`];
  throw new InvalidError(
    `${same}, a ${method} with none of its values. ${advice} If that is meant, name one in a header.`,
  );
}
