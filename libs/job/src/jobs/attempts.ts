import type { Job, Retry } from '#contracts/job';

const DEFAULT_ATTEMPTS = 5;

/** A planned job leaves `retry.attempts` unset, because setting it also says not to wait for an outage to pass. */
export function attemptsOf(retry: Retry | undefined): number {
  return retry?.attempts || DEFAULT_ATTEMPTS;
}

/** How many refusals in a row stop a run. A job that was planned without the setting has no limit. */
export function refusalLimitOf(job: Job): number {
  return job.maxRefusalsInARow || Infinity;
}
