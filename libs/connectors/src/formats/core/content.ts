import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { OpenFile } from '../../locations/core/location';
import { bytesOf, CHUNK_BYTES } from '../../locations/core/read-range';
import { badInput } from './bad-input';
import { checkUnpackedSize } from './limits';

/** A file's content, unpacked if it is gzipped. */
export interface Content {
  name: string;
  file: OpenFile;
  /** Of the file as it is stored. */
  size: number;
  gzipped: boolean;
  /** The first bytes of the content, as Latin-1. */
  start: string;
  /** Starts from the beginning each time. */
  chunks(): AsyncIterable<Buffer>;
}

const START_BYTES = 256;

export async function openContent(file: OpenFile): Promise<Content> {
  const { name } = file;
  const { size } = await file.stat();
  const gzipped = (await startOf(bytesOf(file))).startsWith('\x1F\x8B');
  const chunks = () => (gzipped ? gunzip(name, size, bytesOf(file)) : bytesOf(file));
  // Unpacking is far quicker than parsing, so damage and excess are found before any time goes into rows.
  if (gzipped) for await (const _ of chunks());
  return { name, file, size, gzipped, chunks, start: await startOf(chunks()) };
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
