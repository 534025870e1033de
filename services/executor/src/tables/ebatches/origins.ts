import { dirname } from 'node:path';
import type { Origin } from '#contracts/dataset';
import { ignoreInvalid } from '#platform/errors';
import type { ServerFiles } from '../../files/server-files';
import { checksumOf, OF_NO_BYTES } from '#connectors/growing/checksum';
import { statOf } from '#connectors/locations/locations';
import { listFolder } from '#connectors/locations/list-folder';

/** Undefined unless it is a regular file, which alone can be read again. */
export async function originOf(files: ServerFiles, file: string): Promise<Origin | undefined> {
  const path = files.locate(file);
  const size = (await statOf(path))?.size;
  if (size === undefined) return undefined;
  await using opened = await files.open(path);
  return { path, ...(await checksumOf(opened, size)) };
}

/** The file that has each origin's bytes today: its own, another origin's, or one of that length in the same folder. */
export async function findOrigins(files: ServerFiles, origins: Origin[]): Promise<Map<Origin, string>> {
  const found = new Map<Origin, string>();
  const byLength = origins.toSorted((a, b) => a.bytes - b.bytes);
  const paths = new Set(origins.map(({ path }) => path));

  async function lookIn(path: string, wanted: Origin[]): Promise<void> {
    const size = (await statOf(files.locate(path)))?.size ?? 0;
    const fitting = wanted.filter((origin) => origin.bytes <= size && !found.has(origin));
    if (size === 0 || fitting.length === 0) return;
    await using opened = await files.open(path);
    let checksum = OF_NO_BYTES;
    for (const origin of fitting) {
      checksum = await checksumOf(opened, origin.bytes, checksum);
      if (checksum.crc === origin.crc) found.set(origin, path);
    }
  }

  for (const path of paths) {
    const own = byLength.filter((origin) => origin.path === path);
    await lookIn(path, own).catch(ignoreInvalid);
  }
  const lengths = new Set(origins.filter((origin) => !found.has(origin)).map(({ bytes }) => bytes));
  for (const folder of lengths.size > 0 ? new Set([...paths].map(dirname)) : []) {
    for (const { path } of (await listFolder(folder, '*').catch(ignoreInvalid)) ?? []) {
      if (paths.has(path) || lengths.has((await statOf(path))?.size ?? -1))
        await lookIn(path, byLength).catch(ignoreInvalid);
    }
  }
  return found;
}
