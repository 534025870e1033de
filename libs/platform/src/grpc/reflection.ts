import type { Server } from 'nice-grpc';
import { ServerReflection, ServerReflectionService } from 'nice-grpc-server-reflection';
import { descriptorSet } from '../descriptors';

/** Serves reflection as v1 and as v1alpha, which differ only in name and which clients are split between. */
export function addReflection(server: Pick<Server, 'add'>, services: string[]): void {
  const { serverReflectionInfo: method } = ServerReflectionService;
  const reflection = ServerReflection(descriptorSet(), services);
  for (const version of ['v1', 'v1alpha']) {
    const path = `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`;
    server.add(
      { serverReflectionInfo: { ...method, path, options: { idempotencyLevel: 'NO_SIDE_EFFECTS' } } },
      reflection,
    );
  }
}
