import { join } from 'node:path';
import {
  Launch,
  PackageServiceDefinition,
  type LoadPackageRequest,
  type PackageServiceImplementation,
  type SavePackageRequest,
} from '#contracts/package';
import { Run } from '#contracts/run';
import { GrpcService } from '#platform/grpc/grpc-service';
import { assign } from '#job/workflows/assignments';
import type { Storage } from '#job/workflows/package';
import { ServerFiles } from '../files/server-files';

/** The loader comes in on first use, since most processes never need a YAML parser. */
@GrpcService(PackageServiceDefinition)
export class PackageController implements PackageServiceImplementation {
  private readonly storage: Storage;

  constructor(files: ServerFiles) {
    this.storage = { root: '.', locate: (path) => files.locate(path) };
  }

  async loadPackage(request: LoadPackageRequest) {
    const { Package } = await import('#job/workflows/package');
    const launch = this.underRoot(request.launch);
    const loaded = await Package.load(launch.path, this.storage);
    assign(loaded.workflow, launch);
    return { workflow: (await loaded.anchored()).workflow };
  }

  async savePackage({ launch, run }: SavePackageRequest) {
    const { savePackage } = await import('#job/workflows/save-package');
    return { files: await savePackage(this.underRoot(launch), run ?? Run.create(), this.storage) };
  }

  private underRoot(launch = Launch.create()): Launch {
    return { ...launch, path: join(this.storage.root, launch.path) };
  }
}
