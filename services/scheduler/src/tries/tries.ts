import { Injectable } from '@nestjs/common';
import { Execution, type PrepareRequest, type PrepareResponse } from '#contracts/executor';
import { Job } from '#contracts/job';
import type { Graph } from '#contracts/workflow';
import { Config } from '#platform/config';
import { Peers } from '#platform/grpc/peers';
import { presentable } from '#job/jobs/credentials';
import { Leases } from '#platform/leases';
import { Log } from '#platform/log';
import { Store } from '#platform/store/store';
import { Definitions } from '../definitions/definitions';
import { notifyOf } from '../runs/notification';
import { Board } from '../workflows/board';
import { executionId, mayQuoteJob, RunRecord } from '../runs/records';
import type { Asker, Request } from './requests';
import { Runs } from '../runs/runs';
import { Tracker } from './tracker';

/** A job's plan, a workflow's graph, or the fault that kept a try from beginning: the service's, unless it was `refused`. */
export type Preparation = Partial<PrepareResponse> & {
  graph?: Graph;
  /** Of a node, its workflow's graph. */
  within?: Graph;
  refused?: 'FAILED' | 'RESTART_FAILED';
};

/** Stores the next try of a run and sets it going. */
@Injectable()
export class Tries {
  constructor(
    private readonly runs: Runs,
    private readonly tracker: Tracker,
    private readonly definitions: Definitions,
    private readonly peers: Peers,
    private readonly leases: Leases,
    private readonly store: Store,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  /** A run that has had no try, and is not stored yet. */
  newRun(fields: Pick<RunRecord, 'id' | 'identity' | 'name' | 'inputName'> & Partial<RunRecord>): RunRecord {
    return Object.assign(
      new RunRecord(),
      this.freshTry({}, { caller: '', attached: false }),
      { createdAt: this.store.now() },
      fields,
    );
  }

  /** Has the executor plan a try of the job's run. */
  async prepare(id: string, job: Job, request: Partial<PrepareRequest>, signal: AbortSignal): Promise<Preparation> {
    if (job.workflow) await this.definitions.workflow(job.workflow.name);
    const own = { ...job, workflow: job.workflow && { ...job.workflow, parent: id } };
    return this.peers.executor.prepare({ runId: id, ...request, executionId: executionId(id), job: own }, { signal });
  }

  /** `job` is given if the try brings a new one. Undefined if another submission came first. */
  async begin(
    run: RunRecord,
    job: Job | undefined,
    prepared: Preparation,
    request: Request,
    replaced?: RunRecord | null,
  ): Promise<RunRecord | undefined> {
    const next = this.nextTry(run, job, prepared, request);
    request.signal.throwIfAborted();
    const { requestId } = request;
    return (await this.runs.claim(next, { requestId, graph: prepared.graph, replaced }))
      ? this.launch(next)
      : undefined;
  }

  /** Begins a try of a workflow together with one of a node, so that a crash leaves both or neither. */
  async beginWithNode(
    workflow: RunRecord,
    graph: Graph,
    node: RunRecord,
    prepared: Preparation,
    request: Request,
  ): Promise<RunRecord | undefined> {
    const next = this.nextTry(workflow, undefined, { graph }, request);
    const first = this.nextTry({ ...node, parentTry: next.tries }, undefined, prepared, request);
    next.progress = { nodes: new Board(graph, next, (await this.runs.nodesOf(next.id)).set(node.node, first)).nodes() };
    request.signal.throwIfAborted();
    if (!(await this.runs.claim(next, { requestId: request.requestId, graph, node: first }))) return undefined;
    await this.launch(first);
    return this.launch(next);
  }

  private nextTry(run: RunRecord, job: Job | undefined, prepared: Preparation, request: Request): RunRecord {
    const { graph, within = graph, totalRows } = prepared;
    const sharers = within?.steps.flatMap((step) => step.job ?? []);
    return {
      ...run,
      ...(job && { job: presentable(job, sharers), notify: notifyOf(job) }),
      ...this.freshTry(prepared, request),
      unpreparedJob: prepared.fault && !run.node && !run.execution?.outputDataset ? (job ?? run.unpreparedJob) : null,
      // A refusal names what is wrong in the job, and a job that is submitted again is compared with the one before.
      quotesJob: mayQuoteJob(run) || prepared.refused !== undefined || (job !== undefined && run.tries > 0),
      kind: graph ? 'WORKFLOW' : 'JOB',
      tries: run.tries + 1,
      revision: run.revision + 1,
      createdBy: run.tries === 0 ? request.caller : run.createdBy,
      earlierMillis: run.earlierMillis + Math.max(0, (run.endedAt ?? 0) - run.startedAt),
      inputDigest: prepared.inputDigest || run.inputDigest,
      execution: Execution.create({
        rows: { total: totalRows },
        ...run.execution,
        outage: Boolean(prepared.fault && !prepared.refused),
      }),
      progress: graph ? (run.progress ?? { nodes: new Board(graph, run, new Map()).nodes() }) : null,
    };
  }

  private async launch(next: RunRecord): Promise<RunRecord> {
    this.log.info('run started', { run: next.id, job: next.name, try: next.tries, by: next.startedBy });
    const launched = await this.tracker.launch(next);
    this.tracker.follow(launched);
    return launched;
  }

  private freshTry({ plan, fault, refused }: Preparation, { caller, attached }: Pick<Asker, 'caller' | 'attached'>) {
    const now = this.store.now();
    const { owner } = this.config;
    return {
      owner,
      state: fault === undefined ? 'RUNNING' : 'FAILED',
      result: refused ?? null,
      message: fault ?? '',
      stopCause: 'UNSPECIFIED',
      leaseUntil: attached || owner ? this.leases.nextExpiry() : null,
      startedAt: now,
      startedBy: caller,
      pausedBy: '',
      pausedUntil: null,
      cancelledBy: '',
      cancelledNodes: [],
      endedAt: fault === undefined ? null : now,
      plan: plan ?? null,
    } satisfies Partial<RunRecord>;
  }
}
