import { literalCredentials } from '#job/jobs/credentials';
import { possibleCredentials } from '#job/jobs/literals';
import { Scope } from '../mapping/scope';
import { checkVariables } from '../mapping/variables';
import { ReplyReader } from './judging/reply-reader';
import { redactFromNowOn } from '../secrets/secrets';
import { BoundTarget } from './bound-target';
import { copyProtocol } from '../processors/copy/copy-protocol';
import type { Protocol } from '../targets/protocol';
import type { Target, TargetSpec } from '../targets/target';

/** Binds a job to the input's columns. @throws InvalidError if they do not fit. */
export async function openTarget(spec: TargetSpec): Promise<Target> {
  redactFromNowOn(literalCredentials(spec.job));
  checkVariables(spec.job);
  const scope = new Scope(spec);
  for (const text of possibleCredentials(spec.job)) scope.secrets.echoes.add(text);
  const protocol = protocolFor(scope, spec);
  return new BoundTarget(scope, protocol, await ReplyReader.open(scope, protocol));
}

/** Every worker thread pays for what it loads, so it loads only the protocol in use. */
function protocolFor(scope: Scope, spec: TargetSpec): Protocol<unknown> {
  const { grpc, http, workflow } = spec.job;
  if (grpc) {
    const { GrpcProtocol } =
      require('../processors/grpc/grpc-protocol') as typeof import('../processors/grpc/grpc-protocol');
    return new GrpcProtocol(scope, grpc, spec.descriptorSet);
  }
  if (http) {
    const { HttpProtocol } =
      require('../processors/http/http-protocol') as typeof import('../processors/http/http-protocol');
    return new HttpProtocol(scope, http);
  }
  if (workflow) {
    const { WorkflowProtocol } =
      require('../processors/workflow/workflow-protocol') as typeof import('../processors/workflow/workflow-protocol');
    return new WorkflowProtocol(scope, workflow);
  }
  return copyProtocol(scope);
}
