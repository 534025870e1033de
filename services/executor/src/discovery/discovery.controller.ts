import type { CallContext } from 'nice-grpc';
import {
  DiscoveryServiceDefinition,
  type DiscoveryServiceImplementation,
  type ListMethodsRequest,
} from '#contracts/discovery';
import { Job } from '#contracts/job';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Peers } from '#platform/grpc/peers';
import { JobFiles } from '../files/job-files';

@GrpcService(DiscoveryServiceDefinition)
export class DiscoveryController implements DiscoveryServiceImplementation {
  constructor(
    private readonly jobFiles: JobFiles,
    private readonly peers: Peers,
  ) {}

  async listMethods(request: ListMethodsRequest, { signal }: CallContext) {
    const { grpc } = await this.jobFiles.withCertificates(Job.create(request));
    const { found } = await this.peers.nextBatchProcessor().discover({ grpc }, { signal });
    return found ?? {};
  }
}
