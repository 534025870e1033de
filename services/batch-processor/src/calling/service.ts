import type { ProcessRequest_Open } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { openTarget } from './open-target';
import type { Target } from '../targets/target';
import { AdaptiveLimit } from './adaptive-limit';
import { Health } from './health';
import { RetryPolicy } from './retry-policy';
import { Stagger } from './stagger';

// Bridges the gap between one small partition and the next.
const LINGER_MS = 2000;

/** The connection to a job's service and what has been learned about it, shared by a try's partitions on a thread. */
export interface Service extends Disposable {
  readonly job: Job;
  readonly target: Target;
  readonly limit: AdaptiveLimit | undefined;
  readonly stagger: Stagger;
  readonly policy: RetryPolicy;
  readonly health: Health;
}

const shared = new Map<string, { service: Promise<Service>; users: number; linger?: NodeJS.Timeout }>();

/** Dispose of the result when done with it. */
export function shareService(open: ProcessRequest_Open): Promise<Service> {
  const key = `${open.executionId}/${open.try}`;
  const entry = shared.get(key) ?? { users: 0, service: connect(open, release) };
  shared.set(key, entry);
  clearTimeout(entry.linger);
  entry.users++;
  entry.service.catch(() => shared.delete(key));
  return entry.service;

  function release(target: Target): void {
    if (--entry.users > 0) return;
    entry.linger = setTimeout(() => {
      shared.delete(key);
      void target.close();
    }, LINGER_MS);
  }
}

async function connect(open: ProcessRequest_Open, release: (target: Target) => void): Promise<Service> {
  const { job, columns, binding } = open;
  if (!job || !binding) throw new InvalidError('`open` needs a job and a binding.');
  const { descriptorSet, conventions, emptyIsBlank } = binding;
  const target = await openTarget({ job, columns, descriptorSet, conventions, emptyIsBlank });
  const limit = job.adaptive ? new AdaptiveLimit() : undefined;
  const policy = new RetryPolicy(job, target.idempotent);
  return {
    job,
    target,
    limit,
    policy,
    health: new Health(),
    stagger: new Stagger(),
    [Symbol.dispose]: () => release(target),
  };
}
