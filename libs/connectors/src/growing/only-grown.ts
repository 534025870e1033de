import { UnavailableError } from '#platform/errors';
import type { OpenFile } from '../locations/core/location';
import { checksumOf } from './checksum';

/**
 * Notes what a watched file holds from `start` on. The function that it returns throws UnavailableError unless all
 * of that is still there, so that rows may be appended during a reading but not replaced.
 */
export async function expectOnlyGrowth(file: OpenFile, start: number): Promise<() => Promise<void>> {
  const { size, mtimeMs } = await file.stat();
  const checksum = async () => (await checksumOf(file, size, { bytes: start, crc: 0 })).crc;
  const before = await checksum();
  return async () => {
    const now = await file.stat();
    if ((now.size === size && now.mtimeMs === mtimeMs) || (await checksum()) === before) return;
    throw new UnavailableError(`${file.name} was overwritten while it was being read.`);
  };
}
