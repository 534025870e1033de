import { crc32 } from 'node:zlib';
import { UnavailableError } from '#platform/errors';
import type { OpenFile } from '../locations/core/location';
import { bytesOf } from '../locations/core/read-range';

/**
 * Notes what a watched file holds from `start` on. The function that it returns throws UnavailableError unless all
 * of that is still there, so that rows may be appended during a reading but not replaced.
 */
export async function expectOnlyGrowth(file: OpenFile, start: number): Promise<() => Promise<void>> {
  const { size, mtimeMs } = await file.stat();
  async function checksum(): Promise<number> {
    let sum = 0;
    for await (const chunk of bytesOf(file, start, size)) sum = crc32(chunk, sum);
    return sum;
  }
  const before = await checksum();
  return async () => {
    const now = await file.stat();
    if ((now.size === size && now.mtimeMs === mtimeMs) || (await checksum()) === before) return;
    throw new UnavailableError(`${file.name} was overwritten while it was being read.`);
  };
}
