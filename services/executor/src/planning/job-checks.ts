import type { Job, Output } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { databaseOf } from '#job/jobs/databases';
import { outputsOf } from '#job/jobs/outputs';
import type { Feature } from '#job/kinds/kind';
import { hasRoutes, KIND_NAMES, kindOf, kindsWith } from '#job/kinds/kinds';
import { atMostOne } from '#job/kinds/settings';
import { checkAtMostOnce } from './at-most-once';

const PURPOSES = {
  batch: 'packs rows into calls',
  reply: 'judges the replies to calls',
  cost: 'adds up a number in replies',
  atMostOnce: 'is about calls',
  auth: 'signs calls in',
} satisfies Partial<Record<Feature, string>>;

/** @throws InvalidError for settings that do not go together. */
export function checkJob(job: Job): void {
  checkChoices(job);
  checkFeatures(job);
  checkCost(job);
  checkPages(job);
  checkAtMostOnce(job);
  checkRoutes(job);
  checkDatabases(job);
}

function checkChoices(job: Job): void {
  const { input, partition, maxFailures, maxFailurePercent } = job;
  atMostOne({
    'input.file': input?.file,
    'input.text': input?.text,
    'input.dataset': input?.dataset,
    'input.query': input?.query,
  });
  atMostOne(Object.fromEntries(KIND_NAMES.map((name) => [name, job[name]])));
  atMostOne({ maxFailures, maxFailurePercent });
  atMostOne({ ...partition });
  if (partition?.fixedSize === 0 || partition?.fixedCount === 0) {
    throw new InvalidError('partition.fixedSize and partition.fixedCount must be at least 1.');
  }
  if (maxFailurePercent !== undefined && !(maxFailurePercent >= 0 && maxFailurePercent <= 100)) {
    throw new InvalidError(`maxFailurePercent is ${maxFailurePercent}, and must be from 0 to 100.`);
  }
}

function checkFeatures(job: Job): void {
  for (const key of Object.keys(PURPOSES) as (keyof typeof PURPOSES)[]) {
    if (!job[key] || kindOf(job).features.includes(key)) continue;
    throw new InvalidError(`${key} ${PURPOSES[key]}, and so needs ${kindsWith(key, job).join(' or ')}.`);
  }
}

function checkCost({ cost }: Job): void {
  if (!cost) return;
  if (!cost.of) throw new InvalidError('cost.of must name a number in the reply, such as usage.total_tokens.');
  for (const key of ['max', 'rateLimit'] as const) {
    if (!(cost[key] >= 0 && cost[key] < Infinity))
      throw new InvalidError(`cost.${key} is ${cost[key]}, and must be above zero.`);
  }
}

function checkPages({ reply, batch }: Job): void {
  if (!reply?.next) return;
  const { from, to, link, url, page, firstOnly } = reply.next;
  if (!reply.each) throw new InvalidError('reply.next needs reply.each, which names the list that has pages.');
  if (batch && !firstOnly)
    throw new InvalidError('reply.next follows the pages of one row, so it cannot go with batch.');
  if (!from !== !to)
    throw new InvalidError('reply.next needs both from, a path in the reply, and to, a place in the request.');
  const styles = Object.entries({ from, link, url, page, firstOnly });
  atMostOne(Object.fromEntries(styles.map(([key, value]) => [`reply.next.${key}`, value || undefined])));
}

function checkRoutes(job: Job): void {
  for (const name of Object.keys(job.routes)) {
    if (!hasRoutes(job)) throw new InvalidError(`routes.${name}: only a script has routes.`);
    if (!/^[\p{L}\p{N}_-]+$/u.test(name)) {
      throw new InvalidError(`routes: "${name}" is not a name of letters, digits, hyphens and underscores.`);
    }
  }
}

function checkDatabases(job: Job): void {
  if (job.input?.query !== undefined && !job.input.database)
    throw new InvalidError('input.query needs input.database.');
  const loaded = databaseOf(job);
  const outputs = outputsOf(job);
  if (loaded && outputs.every(({ output }) => !output.table)) {
    throw new InvalidError('The job names a database to load, and no table. Give output.table.');
  }
  for (const { route, output } of outputs) {
    const where = route ? `routes.${route}` : 'output';
    if (output.table && !loaded) throw new InvalidError(`${where}.table needs ${where}.database.`);
    if (output.database && output.database !== loaded) {
      throw new InvalidError(`${where}.database: a job's tables are loaded in one transaction, so in one database.`);
    }
    if (!output.table && (output.key.length > 0 || output.onConflict !== 'UNSPECIFIED')) {
      throw new InvalidError(`${where}.key and ${where}.onConflict need ${where}.table.`);
    }
    checkAction(output, where);
  }
}

function checkAction({ action, table, key, onConflict, unchanged }: Output, where: string): void {
  if (action !== 'UPDATE') {
    if (unchanged.length > 0) throw new InvalidError(`${where}.unchanged needs ${where}.action: UPDATE.`);
  } else if (!table || key.length === 0) {
    throw new InvalidError(`${where}.action: UPDATE needs ${where}.table, and ${where}.key to find its rows by.`);
  } else if (onConflict !== 'UNSPECIFIED') {
    throw new InvalidError(
      `${where}.onConflict is for rows that are inserted, and action: UPDATE inserts none. Remove one.`,
    );
  }
}
