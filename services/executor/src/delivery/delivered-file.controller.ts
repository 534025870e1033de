import {
  DeliveredFileServiceDefinition,
  type CheckFilesRequest,
  type DeliveredFileServiceImplementation,
  type NoteFilesRequest,
} from '#contracts/delivered_file';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Executions } from '../executions/executions';
import { FileGuard } from './file-guard';

@GrpcService(DeliveredFileServiceDefinition)
export class DeliveredFileController implements DeliveredFileServiceImplementation {
  constructor(
    private readonly executions: Executions,
    private readonly guard: FileGuard,
  ) {}

  async checkFiles({ execution: id, files }: CheckFilesRequest) {
    const execution = await this.executions.get(id);
    for (const file of files) await this.guard.check(execution, file);
    return {};
  }

  async noteFiles({ execution, digests }: NoteFilesRequest) {
    const { id } = await this.executions.get(execution);
    for (const digest of digests) await this.guard.allow(id, digest);
    return {};
  }
}
