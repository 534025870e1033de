import { Retry, type Job } from '#contracts/job';
import { durationOf, millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import { databaseOf } from '#platform/jobs/databases';
import { outputsOf } from '#platform/jobs/outputs';

const SECOND = 1000;
const DAY = 86_400 * SECOND;

/** The job with every default filled in. @throws InvalidError for a value that no input or service could make right. */
export function withDefaults(job: Job): Job {
  checkChoices(job);
  checkBatch(job);
  checkRoutes(job);
  checkDatabases(job);
  const retry = job.retry ?? Retry.create();
  const http = job.http && { ...job.http, method: job.http.method.toUpperCase() || (job.batch ? 'POST' : 'GET') };
  return {
    ...job,
    http,
    batch: job.batch && { ...job.batch, size: count('batch.size', job.batch.size, 100, 10_000) },
    script: job.script && {
      ...job.script,
      threadBuffer: count('script.threadBuffer', job.script.threadBuffer, 10_000, 1_000_000),
    },
    concurrency: count('concurrency', job.concurrency, 1, 10_000),
    maxParallelPartitions: count('maxParallelPartitions', job.maxParallelPartitions, 16, 1000),
    commitInterval: count('commitInterval', job.commitInterval, 1000, 1_000_000),
    timeout: duration('timeout', job.timeout, 30 * SECOND),
    ratePeriod: duration('ratePeriod', job.ratePeriod, SECOND),
    idempotent: job.idempotent ?? (http?.method === 'GET' || http?.method === 'HEAD'),
    retry: {
      ...retry,
      attempts: retry.attempts || 5,
      backoff: duration('retry.backoff', retry.backoff, SECOND / 2),
      maxBackoff: duration('retry.maxBackoff', retry.maxBackoff, 30 * SECOND),
      maxThrottleWait: duration('retry.maxThrottleWait', retry.maxThrottleWait, 600 * SECOND),
    },
  };
}

function checkChoices({ input, grpc, http, script, workflow, partition, maxFailures, maxFailurePercent }: Job): void {
  atMostOne({
    'input.file': input?.file,
    'input.text': input?.text,
    'input.dataset': input?.dataset,
    'input.query': input?.query,
  });
  atMostOne({ grpc, http, script, workflow });
  atMostOne({ ...script?.onCancelBatch });
  if (script?.onCancelBatch?.failAfter === 0)
    throw new InvalidError('script.onCancelBatch.failAfter must be at least 1.');
  atMostOne({ maxFailures, maxFailurePercent });
  atMostOne({ ...partition });
  if (partition?.fixedSize === 0 || partition?.fixedCount === 0) {
    throw new InvalidError('partition.fixedSize and partition.fixedCount must be at least 1.');
  }
  if (maxFailurePercent !== undefined && !(maxFailurePercent >= 0 && maxFailurePercent <= 100)) {
    throw new InvalidError(`maxFailurePercent is ${maxFailurePercent}, and must be from 0 to 100.`);
  }
}

function checkBatch({ batch, grpc, http }: Job): void {
  if (batch && !grpc && !http) throw new InvalidError('batch packs rows into calls, and so needs grpc or http.');
}

function checkRoutes({ script, routes }: Job): void {
  for (const name of Object.keys(routes)) {
    if (!script) throw new InvalidError(`routes.${name}: only a script has routes.`);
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
  }
}

function atMostOne(choices: Record<string, unknown>): void {
  const given = Object.keys(choices).filter((key) => choices[key] !== undefined);
  if (given.length > 1) throw new InvalidError(`Give only one of ${given.join(' and ')}.`);
}

function count(key: string, value: number, fallback: number, limit: number): number {
  if (value > limit) throw new InvalidError(`${key} is ${value}, and the limit is ${limit}.`);
  return value || fallback;
}

function duration(key: string, value: Job['timeout'], fallback: number): Job['timeout'] {
  if (!value) return durationOf(fallback);
  if (millis(value) <= 0 || millis(value) > 7 * DAY)
    throw new InvalidError(`${key} must be above zero and at most 7d.`);
  return value;
}
