import { applyDecorators, Controller } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import type { TsProtoServiceDefinition } from 'nice-grpc';

export const Implements = DiscoveryService.createDecorator<TsProtoServiceDefinition>();

/**
 * Marks a controller as the implementation of a gRPC service. Its streams are async iterables, which a slow
 * reader holds back; Nest's own gRPC transport streams Observables, which buffer without bound.
 */
export function GrpcService(definition: TsProtoServiceDefinition): ClassDecorator {
  return applyDecorators(Controller(), Implements(definition));
}
