import { Retry, type Job } from '#contracts/job';
import { durationOf, millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import { withSmallWindow } from './at-most-once';
import { checkJob } from './job-checks';

const SECOND = 1000;
const DAY = 86_400 * SECOND;

/**
 * The job with its defaults filled in. `idempotent` is left to the method, and `retry.attempts` means more when it is set.
 * @throws InvalidError for a value that no input or service could make right.
 */
export function withDefaults(job: Job): Job {
  checkJob(job);
  const retry = job.retry ?? Retry.create();
  const http = job.http && { ...job.http, method: job.http.method.toUpperCase() || defaultMethod(job) };
  return withSmallWindow({
    ...job,
    http,
    batch: job.batch && { ...job.batch, size: count('batch.size', job.batch.size, 100, 10_000) },
    script: job.script && {
      ...job.script,
      threadBuffer: count('script.threadBuffer', job.script.threadBuffer, 50_000, 1_000_000),
    },
    concurrency: count('concurrency', job.concurrency, 1, 10_000),
    maxParallelPartitions: count('maxParallelPartitions', job.maxParallelPartitions, 16, 1000),
    commitInterval: count('commitInterval', job.commitInterval, 1000, 1_000_000),
    timeout: duration('timeout', job.timeout, 30 * SECOND),
    ratePeriod: duration('ratePeriod', job.ratePeriod, SECOND),
    maxRefusalsInARow: job.maxRefusalsInARow || 50,
    retry: {
      ...retry,
      backoff: duration('retry.backoff', retry.backoff, SECOND / 2),
      maxBackoff: duration('retry.maxBackoff', retry.maxBackoff, 30 * SECOND),
      maxThrottleWait: duration('retry.maxThrottleWait', retry.maxThrottleWait, 600 * SECOND),
      maxOutageWait: duration('retry.maxOutageWait', retry.maxOutageWait, 600 * SECOND),
    },
  });
}

function defaultMethod({ http, batch }: Job): string {
  return batch || http?.body || http?.graphql || http?.encoding === 'FORM' ? 'POST' : 'GET';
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
