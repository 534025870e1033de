import type { CallContext } from 'nice-grpc';
import { Script } from '#contracts/job';
import { ScriptServiceDefinition, type CheckScriptRequest, type ScriptServiceImplementation } from '#contracts/script';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Peers } from '#platform/grpc/peers';
import { JobFiles } from '../../files/job-files';

@GrpcService(ScriptServiceDefinition)
export class ScriptController implements ScriptServiceImplementation {
  constructor(
    private readonly jobFiles: JobFiles,
    private readonly peers: Peers,
  ) {}

  async checkScript(request: CheckScriptRequest, { signal }: CallContext) {
    const script = await this.jobFiles.capture(request.script ?? Script.create());
    const { check } = await this.peers.nextBatchProcessor().compile({ check: { ...request, script } }, { signal });
    return check ?? {};
  }
}
