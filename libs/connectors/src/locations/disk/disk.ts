import { readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InvalidError } from '#platform/errors';
import { fileError } from '#platform/files/file-error';
import { draftPath, writeWholeFile } from '#platform/files/whole-file';
import { newId } from '#platform/ids';
import type { Location } from '../core/location';
import { openFile } from './open-file';
import { resolvePath } from './resolve-path';

export const disk: Location = {
  owns: () => true,
  resolve: resolvePath,
  open: openFile,
  write: writeWholeFile,
  remove: (path) =>
    rm(path, { force: true }).catch((error: unknown) => Promise.reject(fileError('write', path, error))),
  abandon: (path, tag) => rm(draftPath(path, tag), { force: true }),

  async stat(path) {
    const stats = await stat(path).catch(() => undefined);
    return stats?.isFile() ? stats : undefined;
  },

  async list(folder, options) {
    const names = await readdir(folder, options).catch((error: unknown) =>
      Promise.reject(fileError('read', folder, error)),
    );
    return names.map((name) => join(folder, name));
  },

  async checkWritable(path) {
    const existing = await stat(path).catch(() => undefined);
    if (existing && !existing.isFile()) throw new InvalidError(`Cannot write ${path}: it is not a regular file.`);
    const probe = draftPath(path, newId());
    await writeFile(probe, '', { flag: 'wx' }).catch((error: unknown) =>
      Promise.reject(fileError('write', path, error)),
    );
    await rm(probe);
  },
};
