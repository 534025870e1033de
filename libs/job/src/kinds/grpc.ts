import type { Job } from '#contracts/job';
import { type Files, Kind, type Sent } from './kind';

export class GrpcKind extends Kind {
  override readonly work = 'call';
  override readonly features = ['batch', 'reply', 'cost', 'atMostOnce', 'auth'] as const;
  override readonly emptyIsUnset = true;
  override readonly headersKey = 'grpc.metadata';
  private readonly grpc = this.job.grpc!;

  override identity(): Record<string, unknown> {
    const { address, method, into, updateMask } = this.grpc;
    return {
      'grpc.address': address,
      'grpc.method': method,
      'grpc.into': into || undefined,
      'grpc.updateMask': updateMask || undefined,
    };
  }

  override sent(): Sent {
    return { headers: this.grpc.metadata, tls: this.grpc.tls };
  }

  override withSent({ headers = this.grpc.metadata, tls = this.grpc.tls }: Sent): Job {
    return { ...this.job, grpc: { ...this.grpc, metadata: headers, tls } };
  }

  override withPaths(replace: (path: string) => string): Job {
    const { proto, importPaths } = this.grpc;
    const paths = { proto: proto && replace(proto), importPaths: importPaths.map(replace) };
    return { ...this.job, grpc: { ...this.grpc, ...paths } };
  }

  override withDescriptors(replace: (own?: Buffer) => Buffer | undefined): Job {
    const descriptorSet = replace(this.grpc.descriptorSet);
    return { ...this.job, grpc: { ...this.grpc, descriptorSet, ...(descriptorSet && { proto: undefined }) } };
  }

  override async withSchema(files: Files): Promise<Job> {
    const { proto, importPaths } = this.grpc;
    if (!proto) return this.job;
    const { compileProto } = await import('../protos/compile.js');
    const locate = (path: string): string => files.locate(path);
    const descriptorSet = Buffer.from(compileProto(locate(proto), importPaths.map(locate), locate));
    return { ...this.job, grpc: { ...this.grpc, proto: undefined, importPaths: [], descriptorSet } };
  }
}
