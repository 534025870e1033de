import { UnavailableError } from '#platform/errors';
import type { OpenFile } from './location';

export const CHUNK_BYTES = 64 * 1024;
const LONG_READ_BYTES = 16 * CHUNK_BYTES;

/** The bytes from `start` up to `end`, by default the end of the file, in chunks. */
export async function* bytesOf(file: OpenFile, start = 0, end = Infinity): AsyncGenerator<Buffer> {
  for (let position = start; position < end;) {
    // Each read has a fixed cost, so a caller that wants more than a sample gets fewer and longer ones.
    const length = position - start < LONG_READ_BYTES ? CHUNK_BYTES : LONG_READ_BYTES;
    const bytes = await file.read(position, Math.min(length, end - position));
    if (bytes.length === 0 && end === Infinity) return;
    if (bytes.length === 0) throw new UnavailableError(`${file.name} was cut short while it was being read.`);
    position += bytes.length;
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
  }
}
