import type { CallContext } from 'nice-grpc';
import type * as contract from '#contracts/executor';
import { ExecutorServiceDefinition } from '#contracts/executor';
import { Job } from '#contracts/job';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Snapshots } from './datasets/snapshots';
import { Executions } from './executions/executions';
import { Lifecycle } from './executions/lifecycle';
import { toExecution } from './executions/records';
import { Releaser } from './releaser';
import { inputOf } from './files/job-files';
import { Planner } from './planning/planner';
import { InputRestorer } from './realigning/input-restorer';
import { Validator } from './planning/validator';

@GrpcService(ExecutorServiceDefinition)
export class ExecutorController implements contract.ExecutorServiceImplementation {
  constructor(
    private readonly planner: Planner,
    private readonly validator: Validator,
    private readonly snapshots: Snapshots,
    private readonly lifecycle: Lifecycle,
    private readonly executions: Executions,
    private readonly releaser: Releaser,
    private readonly restorer: InputRestorer,
  ) {}

  prepare(request: contract.PrepareRequest, { signal }: CallContext) {
    return this.planner.prepare(request, signal);
  }

  validate(request: contract.ValidateRequest, { signal }: CallContext) {
    return this.validator.validate(request, signal);
  }

  async digestInput({ job = Job.create() }: contract.DigestInputRequest, { signal }: CallContext) {
    return { digest: await this.snapshots.digestOf(inputOf(job), signal) };
  }

  async prepareRedrive(request: contract.PrepareRedriveRequest, { signal }: CallContext) {
    return { plan: await this.planner.prepareRedrive(request, signal) };
  }

  async restoreInput(request: contract.RestoreInputRequest, { signal }: CallContext) {
    await this.restorer.restore(request, signal);
    return {};
  }

  async startExecution(request: contract.StartExecutionRequest) {
    return { execution: toExecution(await this.lifecycle.start(request)) };
  }

  async getExecution({ id }: contract.GetExecutionRequest) {
    return { execution: toExecution(await this.executions.get(id)) };
  }

  async *watchExecution({ id }: contract.WatchExecutionRequest, { signal }: CallContext) {
    for await (const execution of this.lifecycle.watch(id, signal)) yield { execution: toExecution(execution) };
  }

  async stopExecution(request: contract.StopExecutionRequest) {
    await this.lifecycle.stop(request);
    return {};
  }

  async renewLease(request: contract.RenewLeaseRequest) {
    await this.lifecycle.renewLease(request);
    return {};
  }

  async release({ id, inputOnly }: contract.ReleaseRequest) {
    await (inputOnly ? this.releaser.releaseInput(id) : this.releaser.release(id));
    return {};
  }
}
