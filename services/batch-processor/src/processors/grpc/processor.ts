import { variableValues } from '#job/templates/template';
import { millis } from '#platform/durations';
import { CallProcessor } from '../../calling/call-processor';
import { GrpcProtocol } from './grpc-protocol';

export const processor = new CallProcessor(
  (scope, { descriptorSet }) => new GrpcProtocol(scope, scope.job.grpc!, descriptorSet),
  async ({ grpc, variables, timeout }, login) => {
    if (grpc!.descriptorSet) return grpc!.descriptorSet;
    const { reflect } = await import('./reflection.js');
    return Buffer.from(await reflect(grpc!, variableValues(variables), millis(timeout), login));
  },
);
