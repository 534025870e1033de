import { crc32 } from 'node:zlib';
import { bytesOf } from '../locations/core/read-range';
import type { OpenFile } from '../locations/core/location';

/** Of all of a file's bytes up to a place. It notices an edit, and is quick enough to go unnoticed itself. */
export interface Checksum {
  bytes: number;
  crc: number;
}

export const OF_NO_BYTES: Checksum = { bytes: 0, crc: 0 };

/** Reads only the bytes that `earlier` does not cover. */
export async function checksumOf(file: OpenFile, bytes: number, earlier = OF_NO_BYTES): Promise<Checksum> {
  let { crc } = earlier;
  for await (const chunk of bytesOf(file, earlier.bytes, bytes)) crc = crc32(chunk, crc);
  return { bytes, crc };
}
