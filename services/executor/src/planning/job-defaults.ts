import { Retry, type Job } from '#contracts/job';
import { durationOf, millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import { kindOf } from '#job/kinds/kinds';
import { countOr } from '#job/kinds/settings';
import { withSmallWindow } from './at-most-once';
import { checkJob } from './job-checks';

const SECOND = 1000;
const DAY = 86_400 * SECOND;
const OUTAGE_WAIT = 600 * SECOND;
const REFUSALS_IN_A_ROW = 50;

/**
 * The job with its defaults filled in. `idempotent` is left to the method, and `retry.attempts` means more when it is set.
 * @throws InvalidError for a value that no input or service could make right.
 */
export function withDefaults(job: Job): Job {
  checkJob(job);
  const retry = job.retry ?? Retry.create();
  return withSmallWindow({
    ...kindOf(job).withDefaults(),
    batch: job.batch && { ...job.batch, size: countOr('batch.size', job.batch.size, 100, 10_000) },
    concurrency: countOr('concurrency', job.concurrency, 1, 10_000),
    maxParallelPartitions: countOr('maxParallelPartitions', job.maxParallelPartitions, 16, 1000),
    commitInterval: countOr('commitInterval', job.commitInterval, 1000, 1_000_000),
    timeout: duration('timeout', job.timeout, 30 * SECOND),
    ratePeriod: duration('ratePeriod', job.ratePeriod, SECOND),
    maxRefusalsInARow: job.maxRefusalsInARow || REFUSALS_IN_A_ROW,
    retry: {
      ...retry,
      backoff: duration('retry.backoff', retry.backoff, SECOND / 2),
      maxBackoff: duration('retry.maxBackoff', retry.maxBackoff, 30 * SECOND),
      maxThrottleWait: duration('retry.maxThrottleWait', retry.maxThrottleWait, 600 * SECOND),
      maxOutageWait: duration('retry.maxOutageWait', retry.maxOutageWait, OUTAGE_WAIT),
    },
  });
}

/** For the job of a stored plan. One from before outages were waited for has 5 attempts where its author gave none. */
export function withOutageDefaults(job: Job): Job {
  if (!job.retry || job.retry.maxOutageWait) return job;
  const attempts = job.retry.attempts === 5 ? 0 : job.retry.attempts;
  const retry = { ...job.retry, attempts, maxOutageWait: durationOf(OUTAGE_WAIT) };
  return { ...job, retry, maxRefusalsInARow: REFUSALS_IN_A_ROW };
}

function duration(key: string, value: Job['timeout'], fallback: number): Job['timeout'] {
  if (!value) return durationOf(fallback);
  if (millis(value) <= 0 || millis(value) > 7 * DAY)
    throw new InvalidError(`${key} must be above zero and at most 7d.`);
  return value;
}
