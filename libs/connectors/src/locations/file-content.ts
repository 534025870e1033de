import { createHash } from 'node:crypto';
import { bytesOf } from './core/read-range';
import { locationOf, statOf } from './locations';

export interface FileContent {
  digest: string;
  /** How long ago it was last changed. */
  ageMs: number;
}

/** Undefined if there is no such file or it is empty, so that replacing it loses nothing. */
export async function contentOf(path: string): Promise<FileContent | undefined> {
  const found = await statOf(path);
  if (!found?.size) return undefined;
  await using file = await locationOf(path).open(path);
  const digest = await digestOf(bytesOf(file));
  // A file that is moved into place keeps its time of modification, but not its time of change.
  return { digest, ageMs: Math.max(0, Math.ceil(Date.now() - found.ctimeMs)) };
}

export async function digestOf(bytes: AsyncIterable<Uint8Array>): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of bytes) hash.update(chunk);
  return hash.digest('hex');
}
