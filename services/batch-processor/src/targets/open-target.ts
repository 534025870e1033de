import { literalCredentials } from '#platform/jobs/credentials';
import { Scope } from '../mapping/scope';
import { checkVariables } from '../mapping/variables';
import { redactFromNowOn } from '../secrets/secrets';
import { BoundTarget } from './bound-target';
import { copyProtocol } from './copy-protocol';
import type { Target, TargetSpec } from './target';

/** Binds a job to the input's columns. @throws InvalidError if they do not fit. */
export async function openTarget(spec: TargetSpec): Promise<Target> {
  const { grpc, http, workflow } = spec.job;
  redactFromNowOn(literalCredentials(spec.job));
  checkVariables(spec.job);
  const scope = new Scope(spec);

  // Every worker thread pays for what it loads, so it loads only the protocol in use.
  if (grpc) {
    const { GrpcProtocol } = require('../grpc/grpc-protocol') as typeof import('../grpc/grpc-protocol');
    return new BoundTarget(scope, new GrpcProtocol(scope, grpc, spec.descriptorSet));
  }
  if (http) {
    const { HttpProtocol } = require('../http/http-protocol') as typeof import('../http/http-protocol');
    return new BoundTarget(scope, new HttpProtocol(scope, http));
  }
  if (workflow) {
    const { WorkflowProtocol } =
      require('../workflows/workflow-protocol') as typeof import('../workflows/workflow-protocol');
    return new BoundTarget(scope, new WorkflowProtocol(scope, workflow));
  }
  return new BoundTarget(scope, copyProtocol(scope));
}
