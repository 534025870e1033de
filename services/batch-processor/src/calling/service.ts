import type { ProcessRequest_Open } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import { kindOf } from '#job/kinds/kinds';
import { InvalidError } from '#platform/errors';
import type { Target, TargetSpec } from '../targets/target';
import { AdaptiveLimit } from './adaptive-limit';
import { Health } from './health';
import { RetryPolicy } from './retry-policy';
import { Stagger } from './stagger';

// A connection stays open this long after its last partition, since the next may follow at once.
const LINGER_MS = 2000;
/** Calls that never wait follow one another for so long, and then let messages and timers through. */
const LOCAL_TURN_MS = 2;

/** The connection to a job's service and what has been learned about it, shared by a try's partitions on a thread. */
export interface Service extends Disposable {
  readonly job: Job;
  readonly target: Target;
  readonly limit: AdaptiveLimit | undefined;
  readonly stagger: Stagger;
  readonly policy: RetryPolicy;
  readonly health: Health;
}

export type OpenTarget = (spec: TargetSpec) => Promise<Target>;

const shared = new Map<string, { service: Promise<Service>; users: number; linger?: NodeJS.Timeout }>();

/** Dispose of the result when done with it. */
export function shareService(open: ProcessRequest_Open, openTarget: OpenTarget): Promise<Service> {
  const key = `${open.executionId}/${open.try}`;
  const entry = shared.get(key) ?? { users: 0, service: connect(open, openTarget, release) };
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
    }, LINGER_MS).unref();
  }
}

async function connect(
  open: ProcessRequest_Open,
  openTarget: OpenTarget,
  release: (target: Target) => void,
): Promise<Service> {
  const { job, columns, binding } = open;
  if (!job || !binding) throw new InvalidError('`open` needs a job and a binding.');
  const { descriptorSet, conventions, emptyIsBlank } = binding;
  const target = await openTarget({ job, columns, descriptorSet, conventions, emptyIsBlank });
  const limit = job.adaptive ? new AdaptiveLimit() : undefined;
  const policy = new RetryPolicy(job, target.idempotent);
  const health = new Health();
  if (open.wait) health.holdBack(open.wait);
  return {
    job,
    target,
    limit,
    policy,
    health,
    stagger: new Stagger(kindOf(job).callsAreLocal ? LOCAL_TURN_MS : 0),
    [Symbol.dispose]: () => release(target),
  };
}
