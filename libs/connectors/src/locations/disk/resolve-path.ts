import { readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { isUrl, STANDARD_STREAM } from '#job/jobs/data-paths';
import { InvalidError } from '#platform/errors';
import type { Access } from '../core/location';

const MAX_LINKS = 40;

/** A command may use all of its user's files, and a server only those under `--files`. */
export function resolvePath(path: string, { files, store, owner }: Access): string {
  if (path.includes('\0')) throw new InvalidError('A path cannot hold a NUL character.');
  if (path === STANDARD_STREAM) {
    throw new InvalidError(
      '"-" stands for stdin or stdout only as the input or the output of a single job that the command runs.',
    );
  }
  if (isUrl(path)) throw new InvalidError(`${path}: files are on disk or at s3://bucket/key, and nowhere else.`);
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
