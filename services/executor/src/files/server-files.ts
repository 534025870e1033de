import { Injectable } from '@nestjs/common';
import { buffer } from 'node:stream/consumers';
import type { OpenFile } from '#connectors/locations/core/location';
import { bytesOf } from '#connectors/locations/core/read-range';
import { isPipe } from '#connectors/locations/disk/pipes';
import { locationOf } from '#connectors/locations/locations';
import { findFiles } from '#connectors/locations/patterns';
import { Config } from '#platform/config';

/** The files that the jobs of this process may use. */
@Injectable()
export class ServerFiles {
  constructor(private readonly config: Config) {}

  /** The real path, whether or not the file exists. @throws InvalidError if a job may not use it. */
  locate(path: string): string {
    return locationOf(path).resolve(path, this.config);
  }

  async open(path: string): Promise<OpenFile> {
    return locationOf(path).open(this.pathToOpen(path), path);
  }

  isPipe(path: string): boolean {
    return isPipe(this.pathToOpen(path));
  }

  /** The files that an input's paths and patterns stand for. */
  find(paths: string[]): ReturnType<typeof findFiles> {
    return findFiles(paths, (path) => this.locate(path));
  }

  /** Each is closed when the next is asked for. */
  async *openEach(paths: string[]): AsyncIterable<OpenFile> {
    for (const path of paths) {
      await using file = await this.open(path);
      yield file;
    }
  }

  async readText(path: string): Promise<string> {
    await using file = await this.open(path);
    return (await buffer(bytesOf(file))).toString();
  }

  /** A command's /dev/stdin is a link that only the kernel can follow. */
  private pathToOpen(path: string): string {
    const real = this.locate(path);
    return this.config.owner ? path : real;
  }
}
