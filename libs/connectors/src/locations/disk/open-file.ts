import { open, unlink, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InvalidError } from '#platform/errors';
import { fileError } from '#platform/files/file-error';
import { newId } from '#platform/ids';
import type { OpenFile } from '../core/location';
import { bytesOfPipe, isPipe, openPipe } from './pipes';

/** A pipe is copied to a file, once something is asked of it. */
export async function openFile(path: string, name = path): Promise<OpenFile> {
  const opening = isPipe(path) ? openPipe(path) : open(path);
  const handle = await opening.catch((error: unknown) => Promise.reject(fileError('read', name, error)));
  const stats = await handle.stat();
  if (stats.isFile()) return fileOver(handle, name);
  if (stats.isDirectory())
    throw await handle.close().then(() => new InvalidError(`Cannot read ${name}: it is a folder.`));
  let copy: Promise<OpenFile> | undefined;
  const copied = () => (copy ??= spool(name, bytesOfPipe(handle)));
  return {
    name,
    stat: async () => (await copied()).stat(),
    read: async (position, length) => (await copied()).read(position, length),
    async [Symbol.asyncDispose]() {
      await Promise.allSettled([handle.close(), copy?.then((file) => file[Symbol.asyncDispose]())]);
    },
  };
}

/** Copies a stream into a temporary file, which is unlinked at once so that not even kill -9 leaves it behind. */
export async function spool(name: string, chunks: AsyncIterable<Uint8Array> | Uint8Array[]): Promise<OpenFile> {
  const path = join(tmpdir(), `rowcall-${newId()}`);
  const handle = await open(path, 'wx+', 0o600);
  try {
    await unlink(path);
    for await (const chunk of chunks) await handle.appendFile(chunk);
    return fileOver(handle, name);
  } catch (error) {
    await handle.close();
    throw error;
  }
}

function fileOver(handle: FileHandle, name: string): OpenFile {
  async function read(position: number, length: number): Promise<Buffer> {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  }
  return { name, read, stat: () => handle.stat(), [Symbol.asyncDispose]: () => handle.close() };
}
