import type { CallContext } from 'nice-grpc';
import { Job } from '#contracts/job';
import type * as contract from '#contracts/scheduler';
import { SchedulerServiceDefinition, Submission } from '#contracts/scheduler';
import { PreconditionError } from '#platform/errors';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Peers } from '#platform/grpc/peers';
import { CALLER_GONE } from '#platform/jobs/states';
import { toRun } from './runs/records';
import { Runs } from './runs/runs';
import { Submitter } from './runs/submitter';
import { Tracker } from './runs/tracker';

@GrpcService(SchedulerServiceDefinition)
export class SchedulerController implements contract.SchedulerServiceImplementation {
  constructor(
    private readonly submitter: Submitter,
    private readonly tracker: Tracker,
    private readonly runs: Runs,
    private readonly peers: Peers,
  ) {}

  async runJob(request: contract.RunJobRequest, context: CallContext) {
    const { run } = await this.startRun({ ...request, attached: true }, context);
    if (run.result !== 'UNSPECIFIED') return { run };
    let record = await this.runs.get(run.id);
    try {
      for await (record of this.tracker.watch(record, true, context.signal));
    } finally {
      if (context.signal.aborted) await this.tracker.cancel(record, CALLER_GONE);
    }
    return { run: toRun(record) };
  }

  async startRun({ job, options, attached }: contract.StartRunRequest, { signal }: CallContext) {
    return { run: await this.submitter.submit(job ?? Job.create(), options ?? Submission.create(), attached, signal) };
  }

  async checkJob({ job }: contract.CheckJobRequest, { signal }: CallContext) {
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

  async *watchRun({ id, hold }: contract.WatchRunRequest, { signal }: CallContext) {
    for await (const record of this.tracker.watch(await this.runs.get(id), hold, signal)) yield { run: toRun(record) };
  }

  async cancelRun({ id }: contract.CancelRunRequest) {
    return { run: toRun(await this.tracker.cancel(await this.runs.get(id), 'It was cancelled.')) };
  }

  async redriveRun(request: contract.RedriveRunRequest, { signal }: CallContext) {
    return { run: await this.submitter.redrive(request, signal) };
  }
}
