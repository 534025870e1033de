import type { Retry } from '#contracts/job';

const DEFAULT_ATTEMPTS = 5;

/** A planned job leaves `retry.attempts` unset, because setting it also says not to wait for an outage to pass. */
export function attemptsOf(retry: Retry | undefined): number {
  return retry?.attempts || DEFAULT_ATTEMPTS;
}
