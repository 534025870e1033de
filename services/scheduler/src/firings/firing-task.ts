import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { Job } from '#contracts/job';
import type { Run } from '#contracts/run';
import { Submission } from '#contracts/scheduler';
import type { Workflow } from '#contracts/workflow';
import { Config } from '#platform/config';
import { Dispatcher, type TaskContext, type TaskKind } from '#platform/dispatch/dispatcher';
import { hasStatus, messageOf } from '#platform/errors';
import { Log } from '#platform/log';
import { Store } from '#platform/store/store';
import { Definitions } from '../definitions/definitions';
import { toRun } from '../runs/records';
import { Submitter } from '../tries/submitter';
import { Watcher } from '../tries/watcher';
import { Firings } from './firings';
import { nameOf, type FiringRecord, type TriggerRecord } from '../triggers/records';
import { firingVariables } from '../triggers/variables';

const FIRST_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 5 * 60_000;
/** With these, it is certain that no run started, and that asking again would change nothing. */
const REFUSALS = [Status.INVALID_ARGUMENT, Status.NOT_FOUND, Status.FAILED_PRECONDITION];

/**
 * Starts the run of a firing and records how it went. The run identifier and the request id follow from the firing's
 * row, so however often and wherever this is repeated, there is one run.
 */
@Injectable()
export class FiringTask implements TaskKind, OnApplicationBootstrap {
  readonly name = 'firings';
  // A task here mostly waits, and each trigger has its own limit.
  readonly concurrency = 1000;

  constructor(
    private readonly firings: Firings,
    private readonly definitions: Definitions,
    private readonly submitter: Submitter,
    private readonly watcher: Watcher,
    private readonly dispatcher: Dispatcher,
    private readonly store: Store,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    if (this.config.owner === '') this.dispatcher.serve(this);
  }

  /** Starts new firings now, so that they need not wait for the next sweep. */
  async wake(): Promise<void> {
    this.dispatcher.dispatch(this.name, await this.unfinished());
  }

  unfinished(): Promise<string[]> {
    return this.firings.ready();
  }

  async perform(id: string, { signal }: TaskContext): Promise<void> {
    const begun = await this.firings.begin(id);
    if (!begun) return;
    const { firing, trigger } = begun;
    const contents = await this.definitions.get(trigger.definition);
    const work = contents.toRun(firingVariables(firing, trigger.spec.folder?.path), firing.dataset);
    if (firing.identity) Object.assign(work, identityOf(firing.identity));

    const started = await this.submit(firing, trigger, work, signal);
    if (started) await this.conclude(firing, work, await this.follow(firing, started, signal));
    await this.wake();
  }

  private async submit(
    firing: FiringRecord,
    trigger: TriggerRecord,
    work: Job | Workflow,
    signal: AbortSignal,
  ): Promise<Run | undefined> {
    const runIdentifier = `firing-${firing.id}`;
    // Whoever applied a changed definition meant it for the rows that are still to come.
    const options = Submission.create({
      runIdentifier,
      requestId: `${runIdentifier}/${firing.failures}`,
      acceptChanges: true,
    });
    try {
      const asker = { attached: false, signal, caller: `trigger ${nameOf(trigger)}` };
      return await this.submitter.submit(work, options, asker);
    } catch (error) {
      signal.throwIfAborted();
      this.log.failure('firing could not start', error, { trigger: nameOf(trigger), firing: firing.id });
      const outcome = hasStatus(error, ...REFUSALS)
        ? ({ state: 'FAILED', failures: firing.failures + 1 } as const)
        : ({ state: 'WAITING', ...this.putOff(firing) } as const);
      await this.firings.update(firing, { ...outcome, message: messageOf(error) });
      return undefined;
    }
  }

  private async follow(firing: FiringRecord, run: Run, signal: AbortSignal): Promise<Run> {
    if (run.result !== 'UNSPECIFIED' && run.result !== 'ALREADY_RUNNING') return run;
    await this.firings.update(firing, { run: run.id });
    return toRun(await this.watcher.outcome(run.id, false, signal));
  }

  private async conclude(
    firing: FiringRecord,
    work: Job | Workflow,
    { id, state, outage, message, rows, report }: Run,
  ): Promise<void> {
    if (state === 'COMPLETED') return this.firings.complete(firing, id);
    // A schedule fires again by itself. A file's rows have only this firing, but no retry may repeat a call in doubt.
    const retried = firing.fileId !== null && outage && !report?.rowsInDoubt;
    await this.firings.update(firing, {
      state: 'FAILED',
      run: id,
      message,
      failures: firing.failures + 1,
      ...(retried && this.putOff(firing)),
      ...((rows?.succeeded || report?.load?.notLoaded) && { identity: Job.create(identityOf(work)) }),
    });
  }

  private putOff({ delays }: FiringRecord): Partial<FiringRecord> {
    return { delays: delays + 1, retryAt: this.store.now() + Math.min(FIRST_DELAY_MS * 2 ** delays, LONGEST_DELAY_MS) };
  }
}

function identityOf(work: Job | Workflow): Partial<Job> {
  return { variables: work.variables, ...('parameters' in work && { parameters: work.parameters }) };
}
