import type { Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';

const MAY_HAVE_TAKEN_EFFECT = /^(5(?!03)\d\d|DEADLINE_EXCEEDED|CANCELLED|UNKNOWN|INTERNAL|DATA_LOSS)$/;

export function checkAtMostOnce({ atMostOnce, idempotent, retry }: Job): void {
  if (!atMostOnce) return;
  if (idempotent) {
    throw new InvalidError('idempotent lets a call be repeated, and atMostOnce forbids it. Give only one of them.');
  }
  const code = retry?.on.find((listed) => MAY_HAVE_TAKEN_EFFECT.test(listed));
  if (code) {
    throw new InvalidError(
      `retry.on: a call that ends with ${code} may have taken effect, so atMostOnce cannot repeat it. Take it off the list.`,
    );
  }
}

/** A crash leaves the whole window in doubt, so `atMostOnce` keeps that below three calls for each slot. */
export function withSmallWindow(job: Job): Job {
  const commitInterval = Math.min(job.commitInterval, 2 * job.concurrency * (job.batch?.size ?? 1));
  return job.atMostOnce ? { ...job, commitInterval } : job;
}
