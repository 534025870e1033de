import { open, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InvalidError } from '../errors';
import { newId } from '../ids';
import { fileError } from './file-error';

/** The hidden file beside `path` in which the writer with this tag builds it. */
export function draftPath(path: string, tag: string): string {
  return join(dirname(path), `.${basename(path).slice(0, 48)}.${tag}.tmp`);
}

/** Writes a file that appears whole and durable, or not at all. `approve` may throw, at the last moment, to call it off. */
export async function writeWholeFile(
  path: string,
  bytes: AsyncIterable<Uint8Array>,
  { tag = newId(), approve }: { tag?: string; approve?: () => Promise<void> } = {},
): Promise<void> {
  const draft = draftPath(path, tag);
  try {
    const existing = await stat(path).catch(() => undefined);
    {
      await using file = await open(draft, 'wx');
      // A file that was private stays private.
      if (existing) await file.chmod(existing.mode);
      for await (const chunk of bytes) await file.appendFile(chunk);
      await file.sync();
    }
    await approve?.();
    await rename(draft, path);
    await using folder = await open(dirname(path));
    await folder.sync();
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw fileError('write', path, error);
  }
}

/** Finds out, before any work is done, whether `writeWholeFile` could write here without harm to the other files. */
export async function checkWritable(path: string, others: Record<string, string | undefined>): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  if (basename(path) === '-') throw new InvalidError('An output is a file, not "-". "rowcall output RUN" prints one.');
  if (existing && !existing.isFile()) throw new InvalidError(`Cannot write ${path}: it is not a regular file.`);
  for (const [role, other] of Object.entries(others)) {
    const twin = other === undefined ? undefined : await stat(other).catch(() => undefined);
    if (other === path || (existing && twin?.ino === existing.ino && twin.dev === existing.dev)) {
      throw new InvalidError(`Cannot write ${path}: it is also the ${role}. Choose another path.`);
    }
  }
  const probe = draftPath(path, newId());
  try {
    await (await open(probe, 'wx')).close();
    await rm(probe);
  } catch (error) {
    throw fileError('write', path, error);
  }
}
