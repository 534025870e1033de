import type { CallContext } from 'nice-grpc';
import type * as contract from '#contracts/folder';
import { FolderServiceDefinition } from '#contracts/folder';
import { isUrl } from '#job/jobs/data-paths';
import { InvalidError } from '#platform/errors';
import { GrpcService } from '#platform/grpc/grpc-service';
import { Collector } from '../datasets/collector';
import { ServerFiles } from '../files/server-files';
import { Increments } from './increments';
import { listFolder, matcher } from '#connectors/locations/list-folder';

@GrpcService(FolderServiceDefinition)
export class FolderController implements contract.FolderServiceImplementation {
  constructor(
    private readonly files: ServerFiles,
    private readonly increments: Increments,
    private readonly collector: Collector,
  ) {}

  async locateFolder({ path, pattern, outputs }: contract.LocateFolderRequest) {
    if (isUrl(path)) throw new InvalidError(`A trigger watches a folder on disk, and ${path} is not one.`);
    const folder = this.files.locate(path);
    const output = outputs.map((file) => this.files.locate(file)).find(matcher(folder, pattern));
    if (output) {
      throw new InvalidError(
        `The trigger on ${folder} would pick up the job's own output, such as ${output}. ` +
          'Write that to another folder, or narrow the pattern.',
      );
    }
    return { path: folder };
  }

  async listFolder({ path, pattern, also }: contract.ListFolderRequest) {
    return { files: await listFolder(this.files.locate(path), pattern, also) };
  }

  recognize(request: contract.RecognizeRequest, { signal }: CallContext) {
    return this.increments.recognize(request, signal);
  }

  async findMoved(request: contract.FindMovedRequest) {
    return { path: await this.increments.findMoved(request) };
  }

  takeRows(request: contract.TakeRowsRequest, { signal }: CallContext) {
    return this.increments.take(request, signal);
  }

  sampleRows(request: contract.SampleRowsRequest, { signal }: CallContext) {
    return this.increments.sample(request, signal);
  }

  async releaseRows({ except }: contract.ReleaseRowsRequest) {
    await this.collector.releaseExcept(new Set(except));
    return {};
  }
}
