import type { CallContext } from 'nice-grpc';
import { Script } from '#contracts/job';
import { ScriptServiceDefinition, type CheckScriptRequest, type ScriptServiceImplementation } from '#contracts/script';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Peers } from '#platform/grpc/peers';
import { Datasets } from '../datasets/datasets';
import { JobFiles } from '../files/job-files';
import { Binder } from '../planning/binder';

@GrpcService(ScriptServiceDefinition)
export class ScriptController implements ScriptServiceImplementation {
  constructor(
    private readonly jobFiles: JobFiles,
    private readonly datasets: Datasets,
    private readonly binder: Binder,
    private readonly peers: Peers,
  ) {}

  async checkScript(request: CheckScriptRequest, { signal }: CallContext) {
    const script = await this.jobFiles.capture(request.job?.script ?? request.script ?? Script.create());
    const job = request.job && { ...request.job, script };
    if (job?.input?.dataset)
      return (await this.binder.checkScript(job, await this.datasets.get(job.input.dataset), signal)) ?? {};
    const { check } = await this.peers.nextBatchProcessor().compile({ check: { ...request, script, job } }, { signal });
    return check ?? {};
  }
}
