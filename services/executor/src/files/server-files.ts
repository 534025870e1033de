import { Injectable } from '@nestjs/common';
import { readlinkSync, realpathSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { Config } from '#platform/config';
import { InvalidError } from '#platform/errors';
import { fileError } from '#platform/files/file-error';

const MAX_LINKS = 40;

/** The files that jobs may name. A command has its user's; a server has only those under `--files`. */
@Injectable()
export class ServerFiles {
  constructor(private readonly config: Config) {}

  /** The real path, whether or not the file exists. @throws InvalidError if a job may not use it. */
  locate(path: string): string {
    const { files, store, owner } = this.config;
    if (path.includes('\0')) throw new InvalidError('A path cannot hold a NUL character.');
    if (!owner && files === undefined) {
      throw new InvalidError(`${path}: this server has no --files folder, so it reads and writes no files.`);
    }
    const real = realPath(resolve(files ?? '', path));
    if (files !== undefined && !contains(realPath(files), real)) {
      throw new InvalidError(`${path} is outside the server's --files folder.`);
    }
    if (!owner && 'data' in store && contains(realPath(resolve(store.data)), real)) {
      throw new InvalidError(`${path} is in the server's data folder.`);
    }
    return real;
  }

  /** Opens a file or a pipe for reading. */
  async open(path: string): Promise<FileHandle> {
    const real = this.locate(path);
    // A command's /dev/stdin is a link that only the kernel can follow.
    const handle = await open(this.config.owner ? path : real).catch((error: unknown) => {
      throw fileError('read', path, error);
    });
    if (!(await handle.stat()).isDirectory()) return handle;
    await handle.close();
    throw new InvalidError(`Cannot read ${path}: it is a folder.`);
  }

  async readText(path: string): Promise<string> {
    await using handle = await this.open(path);
    return await handle.readFile('utf8');
  }
}

/** Follows every link, also one whose target does not exist yet. */
function realPath(path: string, links = 0): string {
  try {
    return realpathSync(path);
  } catch {
    if (links > MAX_LINKS) throw new InvalidError(`${basename(path)} is a loop of links.`);
    const folder = realPath(dirname(path), links);
    const here = join(folder, basename(path));
    const target = linkTarget(here);
    return target === undefined ? here : realPath(resolve(folder, target), links + 1);
  }
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

function contains(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== '..';
}
