import type { CallContext } from 'nice-grpc';
import { Job } from '#contracts/job';
import type * as contract from '#contracts/scheduler';
import { SchedulerServiceDefinition, Submission } from '#contracts/scheduler';
import { Workflow } from '#contracts/workflow';
import { requireOperator, type Authenticated } from '#platform/access/gate';
import { InvalidError, PreconditionError } from '#platform/errors';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Peers } from '#platform/grpc/peers';
import { withoutLiterals } from '#job/jobs/literals';
import { mapJobs } from '#job/jobs/map-jobs';
import { Control } from './control/control';
import { notifyOf } from './runs/notification';
import { toRun } from './runs/records';
import { Runs } from './runs/runs';
import { Reruns } from './tries/reruns';
import { Submitter } from './tries/submitter';
import { withTraceContext } from './runs/trace';
import { Tracker } from './tries/tracker';
import { toRunFor } from './runs/viewers';
import { Watcher } from './tries/watcher';
import { GraphPlanner } from './workflows/graph-planner';
import { mermaid } from './workflows/mermaid';
import { submittedOf } from './workflows/submitted';

@GrpcService(SchedulerServiceDefinition)
export class SchedulerController implements contract.SchedulerServiceImplementation<Authenticated> {
  constructor(
    private readonly submitter: Submitter,
    private readonly reruns: Reruns,
    private readonly tracker: Tracker,
    private readonly watcher: Watcher,
    private readonly control: Control,
    private readonly planner: GraphPlanner,
    private readonly runs: Runs,
    private readonly peers: Peers,
  ) {}

  async runJob(request: contract.RunJobRequest, context: Authenticated) {
    const { run } = await this.startRun({ ...request, attached: true }, context);
    if (run.result !== 'UNSPECIFIED') return { run };
    try {
      return { run: toRun(await this.watcher.outcome(run.id, true, context.signal)) };
    } finally {
      if (context.signal.aborted) await this.tracker.apply(run, { type: 'stop', cause: 'LOST_CALLER' }, 'descendants');
    }
  }

  async startRun(request: contract.StartRunRequest, { signal, caller, metadata }: Authenticated) {
    const { job = Job.create(), workflow, options = Submission.create(), attached } = request;
    const asker = { attached, signal, caller: caller.name };
    const traced = (each: Job): Job => withTraceContext(each, metadata);
    return { run: await this.submitter.submit(workflow ? mapJobs(workflow, traced) : traced(job), options, asker) };
  }

  async checkWorkflow(request: contract.CheckWorkflowRequest, { signal }: CallContext) {
    const { workflow = Workflow.create(), options = Submission.create() } = request;
    const { steps, scripts } = await this.planner.plan(workflow, options, signal);
    return { mermaid: mermaid(steps), scripts };
  }

  async selectNodes({ workflow, options }: contract.SelectNodesRequest) {
    return { nodes: this.planner.select(workflow ?? Workflow.create(), options ?? Submission.create()) };
  }

  async checkJob({ job }: contract.CheckJobRequest, { signal }: CallContext) {
    if (job) notifyOf(job);
    const { plan, fault, totalRows } = await this.peers.executor.prepare({ job, runId: 'check' }, { signal });
    if (!plan?.binding) throw new PreconditionError(fault ?? '');
    const { outputFields, mapping, warnings, moduleState } = plan.binding;
    return { rows: totalRows, outputFields, moduleState, report: { mapping, warnings, skipped: plan.skipped } };
  }

  async getRun({ id }: contract.GetRunRequest, { caller }: Authenticated) {
    const record = await this.tracker.current(await this.runs.get(id));
    return {
      run: toRunFor(caller, record),
      job: caller.role === 'OPERATOR' ? record.job : withoutLiterals(record.job),
    };
  }

  async getWorkflow({ id }: contract.GetWorkflowRequest) {
    const run = await this.runs.get(id);
    if (run.kind !== 'WORKFLOW') throw new InvalidError(`Run ${run.id} is of a job, which GetRun returns.`);
    return { submitted: submittedOf(await this.runs.graphOf(run.id)) };
  }

  async listRuns(request: contract.ListRunsRequest, { caller }: Authenticated) {
    const { items, nextPageToken } = await this.runs.page({
      ...request,
      parent: request.parent && (await this.runs.get(request.parent)).id,
    });
    const records = await Promise.all(items.map((run) => this.tracker.current(run)));
    return { runs: records.map((record) => toRunFor(caller, record)), nextPageToken };
  }

  async *watchRun({ id, hold }: contract.WatchRunRequest, { signal, caller }: Authenticated) {
    if (hold) requireOperator(caller);
    for await (const record of this.watcher.watch(await this.runs.get(id), hold, signal))
      yield { run: toRunFor(caller, record) };
  }

  async pauseRuns(request: contract.PauseRunsRequest, { caller, signal }: Authenticated) {
    return { runs: (await this.control.pause(request, caller.name, signal)).map(toRun) };
  }

  async resumeRuns({ runs }: contract.ResumeRunsRequest) {
    return { runs: (await this.control.resume(runs)).map(toRun) };
  }

  async cancelRuns(request: contract.CancelRunsRequest, { caller }: Authenticated) {
    return { runs: (await this.control.cancel(request, caller.name)).map(toRun) };
  }

  async restartRun(request: contract.RestartRunRequest, { signal, caller }: Authenticated) {
    return { run: await this.reruns.restart(request, { attached: false, signal, caller: caller.name }) };
  }

  async runTask({ xml }: contract.RunTaskRequest, { caller, signal }: Authenticated) {
    return { runs: (await this.control.runTask(xml, caller.name, signal)).map(toRun) };
  }

  async findRun({ job = Job.create(), workflow, options = Submission.create() }: contract.FindRunRequest) {
    const run = await this.submitter.find(workflow ?? job, options);
    return { run: run && toRun(run) };
  }

  async confirmPickup({ id }: contract.ConfirmPickupRequest) {
    await this.runs.confirmPickup(await this.runs.get(id));
    return {};
  }

  async redriveRun(request: contract.RedriveRunRequest, { signal, caller }: Authenticated) {
    return { run: await this.reruns.redrive(request, { attached: request.attached, signal, caller: caller.name }) };
  }
}
