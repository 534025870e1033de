import type { FileHandle } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { badInput } from './bad-input';
import { checkUnpackedSize } from './limits';

export interface SourceFile {
  /** For messages. Its ending is a hint to the format. */
  name: string;
  /** A regular file. It is read by position, more than once, and left open. */
  handle: FileHandle;
}

/** A file's content, unpacked if it is gzipped. */
export interface Source extends SourceFile {
  /** Of the file as it is stored. */
  size: number;
  gzipped: boolean;
  /** The first bytes of the content, as Latin-1. */
  start: string;
  /** Starts from the beginning each time. */
  chunks(): AsyncIterable<Buffer>;
}

const CHUNK_BYTES = 64 * 1024;
const LONG_READ_BYTES = 16 * CHUNK_BYTES;
const START_BYTES = 256;

export async function openSource({ name, handle }: SourceFile): Promise<Source> {
  const { size } = await handle.stat();
  const gzipped = (await startOf(storedChunks(handle))).startsWith('\x1F\x8B');
  const chunks = () => (gzipped ? gunzip(name, size, storedChunks(handle)) : storedChunks(handle));
  // Unpacking is far quicker than parsing, so damage and excess are found before any time goes into rows.
  if (gzipped) for await (const _ of chunks());
  return { name, handle, size, gzipped, chunks, start: await startOf(chunks()) };
}

async function* storedChunks(handle: FileHandle): AsyncIterable<Buffer> {
  for (let position = 0; ;) {
    // Each read waits for another thread, so whoever wants more than a sample gets fewer and longer ones.
    const size = position < LONG_READ_BYTES ? CHUNK_BYTES : LONG_READ_BYTES;
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(size), 0, size, position);
    if (bytesRead === 0) return;
    position += bytesRead;
    for (let at = 0; at < bytesRead; at += CHUNK_BYTES)
      yield buffer.subarray(at, Math.min(at + CHUNK_BYTES, bytesRead));
  }
}

async function* gunzip(name: string, size: number, packed: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  // An error destroys the last stream, and so reaches the loop.
  const chunks: AsyncIterable<Buffer> = pipeline(packed, createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
  let unpacked = 0;
  try {
    for await (const chunk of chunks) {
      checkUnpackedSize(name, size, (unpacked += chunk.length));
      yield chunk;
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!String(code).startsWith('Z_')) throw error;
    throw badInput(name, `the gzip data is damaged or cut short (${message}).`, error);
  }
}

async function startOf(chunks: AsyncIterable<Buffer>): Promise<string> {
  let start = '';
  for await (const chunk of chunks) {
    start += chunk.toString('latin1', 0, START_BYTES - start.length);
    if (start.length === START_BYTES) break;
  }
  return start;
}
