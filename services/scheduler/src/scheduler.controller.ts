import type { CallContext } from 'nice-grpc';
import { Job } from '#contracts/job';
import type * as contract from '#contracts/scheduler';
import { SchedulerServiceDefinition, Submission } from '#contracts/scheduler';
import { requireOperator, type Authenticated } from '#platform/access/gate';
import { PreconditionError } from '#platform/errors';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Peers } from '#platform/grpc/peers';
import { CALLER_GONE } from '#platform/jobs/states';
import { notifyOf } from './notifications/notification';
import { toRun } from './runs/records';
import { Runs } from './runs/runs';
import { Submitter } from './runs/submitter';
import { withTraceContext } from './runs/trace';
import { Tracker } from './runs/tracker';

@GrpcService(SchedulerServiceDefinition)
export class SchedulerController implements contract.SchedulerServiceImplementation<Authenticated> {
  constructor(
    private readonly submitter: Submitter,
    private readonly tracker: Tracker,
    private readonly runs: Runs,
    private readonly peers: Peers,
  ) {}

  async runJob(request: contract.RunJobRequest, context: Authenticated) {
    const { run } = await this.startRun({ ...request, attached: true }, context);
    if (run.result !== 'UNSPECIFIED') return { run };
    let record = await this.runs.get(run.id);
    try {
      for await (record of this.tracker.watch(record, true, context.signal));
    } finally {
      if (context.signal.aborted) await this.tracker.cancel(record, CALLER_GONE, context.caller.name);
    }
    return { run: toRun(record) };
  }

  async startRun({ job, options, attached }: contract.StartRunRequest, { signal, caller, metadata }: Authenticated) {
    const traced = withTraceContext(job ?? Job.create(), metadata);
    return {
      run: await this.submitter.submit(traced, options ?? Submission.create(), {
        attached,
        signal,
        caller: caller.name,
      }),
    };
  }

  async checkJob({ job }: contract.CheckJobRequest, { signal }: CallContext) {
    if (job) notifyOf(job);
    const { plan, fault, totalRows } = await this.peers.executor.prepare({ job, runId: 'check' }, { signal });
    if (!plan?.binding) throw new PreconditionError(fault ?? '');
    const { outputFields, mapping, warnings } = plan.binding;
    return { rows: totalRows, outputFields, report: { mapping, warnings, skipped: plan.skipped } };
  }

  async getRun({ id }: contract.GetRunRequest) {
    const record = await this.tracker.current(await this.runs.get(id));
    return { run: toRun(record), job: record.job };
  }

  async listRuns(request: contract.ListRunsRequest) {
    const { runs, nextPageToken } = await this.runs.page(request);
    return { runs: await Promise.all(runs.map(async (run) => toRun(await this.tracker.current(run)))), nextPageToken };
  }

  async *watchRun({ id, hold }: contract.WatchRunRequest, { signal, caller }: Authenticated) {
    if (hold) requireOperator(caller);
    for await (const record of this.tracker.watch(await this.runs.get(id), hold, signal)) yield { run: toRun(record) };
  }

  async cancelRun({ id }: contract.CancelRunRequest, { caller }: Authenticated) {
    return {
      run: toRun(
        await this.tracker.cancel(await this.runs.get(id), `It was cancelled by ${caller.name}.`, caller.name),
      ),
    };
  }

  async redriveRun(request: contract.RedriveRunRequest, { signal, caller }: Authenticated) {
    return { run: await this.submitter.redrive(request, { attached: request.attached, signal, caller: caller.name }) };
  }
}
