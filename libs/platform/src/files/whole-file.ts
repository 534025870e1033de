import { open, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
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
