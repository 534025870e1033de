import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { basename } from 'node:path';
import { Execution, type PrepareResponse } from '#contracts/executor';
import type { Job } from '#contracts/job';
import { Run, type Result_Code } from '#contracts/run';
import type { RedriveRunRequest, Submission } from '#contracts/scheduler';
import { Config } from '#platform/config';
import { hasStatus, messageOf, PreconditionError } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { newId } from '#platform/ids';
import { presentable } from '#platform/jobs/credentials';
import { hasEnded } from '#platform/jobs/states';
import { Log } from '#platform/log';
import { LEASE_MS, Store } from '#platform/store/store';
import { notifyOf } from '../notifications/notification';
import { identityOf, lineageOf, successorIdentity } from './identity';
import { executionId, toRun, type PrunedRecord, type RunRecord } from './records';
import { RunTask } from './run-task';
import { Runs } from './runs';
import { Tracker } from './tracker';

export interface Asker {
  /** Who is recorded as having started the try. */
  caller: string;
  attached: boolean;
  signal: AbortSignal;
}

interface Request extends Asker {
  requestId: string;
}

/** Undefined: something changed while we looked, so look again. */
type Answer = Promise<Run | undefined>;

/** Decides which run a submission means, and starts a try of it unless the answer is known already. */
@Injectable()
export class Submitter {
  constructor(
    private readonly runs: Runs,
    private readonly tracker: Tracker,
    private readonly task: RunTask,
    private readonly peers: Peers,
    private readonly store: Store,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  async submit(submitted: Job, options: Submission, asker: Asker): Promise<Run> {
    const inputName = await this.inputName(submitted);
    const job = { ...submitted, name: submitted.name || basename(inputName) };
    const request = { ...asker, requestId: options.requestId };
    return this.once(request, () => this.trySubmit(job, inputName, options, request));
  }

  redrive({ id, corrections, requestId }: RedriveRunRequest, asker: Asker): Promise<Run> {
    const { signal } = asker;
    const request = { ...asker, requestId };
    return this.once(request, async () => {
      const run = await this.tracker.current(await this.runs.get(id));
      if (!hasEnded(run)) return this.alreadyRunning(run, request);
      if (run.dryRun || !run.execution?.rejectsDataset) throw new PreconditionError(`Run ${run.id} has made no calls.`);
      if (run.state === 'COMPLETED' && !run.execution.rows?.rejected) {
        return answer(run, 'ALREADY_COMPLETE', 'It has no rejected rows.');
      }
      const { plan } = await this.peers.executor.prepareRedrive(
        { executionId: executionId(run.id), corrections },
        { signal },
      );
      const next = this.nextTry(run, { plan, totalRows: 0 }, request);
      return (await this.runs.retry(next, requestId)) ? this.launch(next) : undefined;
    });
  }

  private async once({ requestId, signal }: Request, attempt: () => Answer): Promise<Run> {
    for (;;) {
      signal.throwIfAborted();
      const repeated = await this.runs.startedBy(requestId);
      const run = repeated ? toRun(await this.tracker.current(repeated)) : await attempt();
      if (run) return run;
    }
  }

  private async trySubmit(job: Job, inputName: string, options: Submission, request: Request): Answer {
    const { runIdentifier, fresh, acceptChanges, dryRun, limit } = options;
    const { earlier, ...keys } = await this.identify(job, inputName, options);
    if (earlier && !hasEnded(earlier)) return this.alreadyRunning(earlier, request);
    if (earlier?.state === 'COMPLETED' && runIdentifier && !fresh) {
      return answer(earlier, 'ALREADY_COMPLETE', `The run identifier "${runIdentifier}" has completed before.`);
    }
    const pruned = !earlier && runIdentifier && !fresh && keys.identity && (await this.runs.pruned(keys.identity));
    if (pruned) return answerForPruned(pruned, job.name, runIdentifier);
    const notify = notifyOf(job);
    const continued = earlier?.state === 'COMPLETED' || fresh ? null : earlier;
    const id = continued?.id ?? newId();

    let prepared;
    try {
      const preparation = { executionId: executionId(id), runId: id, job, acceptChanges, dryRun, limit };
      prepared = await this.peers.executor.prepare(preparation, { signal: request.signal });
    } catch (error) {
      if (!continued || !hasStatus(error, Status.FAILED_PRECONDITION)) throw error;
      return answer(continued, 'RESTART_FAILED', messageOf(error));
    }

    const created = { ...keys, id, name: job.name, runIdentifier, inputName, dryRun, createdAt: this.store.now() };
    const run = continued ?? { ...created, tries: 0, execution: null };
    const next = this.nextTry({ ...run, job: presentable(job), notify }, prepared, request);
    const { requestId } = request;
    const stored = continued
      ? await this.runs.retry(next, requestId)
      : await this.runs.create(next, requestId, earlier);
    return stored ? this.launch(next) : undefined;
  }

  /** The keys that a new run would get, and the run that this submission may be a repeat of. */
  private async identify(job: Job, inputName: string, { runIdentifier, continueLatest, fresh, dryRun }: Submission) {
    const current = async (run: RunRecord | null) => run && this.tracker.current(run);
    if (dryRun) return { lineage: '', identity: null, earlier: null };
    const lineage = lineageOf(job, inputName);
    if (runIdentifier) {
      const identity = identityOf(lineage, job, runIdentifier);
      return { lineage, identity, earlier: await current(await this.runs.latest({ identity })) };
    }
    if (!continueLatest || fresh) return { lineage, identity: null, earlier: null };
    const earlier = await current(await this.runs.latest({ lineage }));
    return { lineage, identity: successorIdentity(lineage, earlier?.id), earlier };
  }

  private async alreadyRunning(run: RunRecord, { requestId, signal }: Request): Answer {
    // It may be this very request, sent twice.
    if ((await this.runs.startedBy(requestId)) || (await this.tracker.turnsOutAbandoned(run, signal))) return undefined;
    return answer(run, 'ALREADY_RUNNING', 'It is running now.');
  }

  /** A try whose service could not be reached has failed before it began. */
  private nextTry(
    run: Omit<
      RunRecord,
      'owner' | 'state' | 'message' | 'leaseUntil' | 'startedAt' | 'endedAt' | 'startedBy' | 'cancelledBy' | 'plan'
    >,
    { plan, fault = '', totalRows }: PrepareResponse,
    { attached, caller }: Request,
  ): RunRecord {
    const now = this.store.now();
    const { owner } = this.config;
    return {
      ...run,
      tries: run.tries + 1,
      owner,
      state: plan ? 'RUNNING' : 'FAILED',
      message: fault,
      leaseUntil: attached || owner ? now + LEASE_MS : null,
      startedAt: now,
      startedBy: caller,
      cancelledBy: '',
      endedAt: plan ? null : now,
      execution: run.execution ?? Execution.create({ rows: { total: totalRows } }),
      plan: plan ?? null,
    };
  }

  private async launch(run: RunRecord): Promise<Run> {
    this.log.info('run started', { run: run.id, job: run.name, try: run.tries });
    const launched = await this.tracker.launch(run);
    this.task.follow(launched);
    return toRun(launched);
  }

  private async inputName({ input }: Job): Promise<string> {
    if (input?.dataset === undefined) return input?.file ?? 'input.text';
    return (await this.peers.datasets.getDataset({ dataset: input.dataset })).dataset?.name ?? '';
  }
}

function answer(run: RunRecord, result: Result_Code, message: string): Run {
  return toRun(run, { result, message });
}

function answerForPruned({ run: id, state }: PrunedRecord, name: string, runIdentifier: string): Run {
  const [result, message] =
    state === 'COMPLETED'
      ? (['ALREADY_COMPLETE', 'It completed so long ago that its results have been pruned.'] as const)
      : ([
          'RESTART_FAILED',
          `It ended ${state} so long ago that its progress has been pruned. Start over with --fresh.`,
        ] as const);
  return Run.create({ id, name, runIdentifier, state, result, message, rows: {}, report: {} });
}
