import { basename } from 'node:path';
import { BATCH_PLACEHOLDER, batchFile } from '#job/scripts/batch-files';
import { locationOf, statOf } from './locations';

const NAMES_SHOWN = 10;

/** A warning, if files fit a path with `{batch}` and are not among those `written`. `locate` resolves a folder. */
export async function staleFileWarnings(
  pattern: string,
  written: string[],
  locate = (folder: string) => folder,
): Promise<string[]> {
  const before = pattern.slice(0, pattern.indexOf(BATCH_PLACEHOLDER));
  const prefix = /[^/\\]*$/.exec(before)![0];
  const folder = before.slice(0, before.length - prefix.length);
  const real = locate(folder || '.');
  const names = (
    await locationOf(real)
      .list(real, { recursive: false })
      .catch(() => [])
  ).map((path) => basename(path));
  const batches = new Set(names.flatMap((name) => /^\d+/.exec(name.slice(prefix.length))?.map(Number) ?? []));
  const own = new Set(written);
  const stale: string[] = [];
  for (const file of [...batches].sort((a, b) => a - b).map((batch) => batchFile(pattern, batch))) {
    if (!own.has(file) && (await statOf(`${real.replace(/\/$/, '')}/${file.slice(folder.length)}`))) stale.push(file);
  }
  if (stale.length === 0) return [];
  const more = stale.length > NAMES_SHOWN ? ` and ${stale.length - NAMES_SHOWN} more` : '';
  const shown = stale.slice(0, NAMES_SHOWN).join(', ');
  return [`Files that this run did not write also fit ${pattern}, and may repeat its rows: ${shown}${more}.`];
}
