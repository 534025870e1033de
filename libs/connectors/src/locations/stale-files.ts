import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { BATCH_PLACEHOLDER, batchFile } from '#job/scripts/batch-files';

const NAMES_SHOWN = 10;

/** A warning, if files fit a path with `{batch}` and are not among those `written`. `locate` finds a folder on disk. */
export async function staleFileWarnings(
  pattern: string,
  written: string[],
  locate = (folder: string) => folder,
): Promise<string[]> {
  const before = pattern.slice(0, pattern.indexOf(BATCH_PLACEHOLDER));
  const prefix = /[^/\\]*$/.exec(before)![0];
  const folder = before.slice(0, before.length - prefix.length);
  const real = locate(folder || '.');
  const names = await readdir(real).catch(() => []);
  const batches = new Set(names.flatMap((name) => /^\d+/.exec(name.slice(prefix.length))?.map(Number) ?? []));
  const own = new Set(written);
  const stale = [...batches]
    .sort((a, b) => a - b)
    .map((batch) => batchFile(pattern, batch))
    .filter((file) => !own.has(file) && existsSync(`${real}/${file.slice(folder.length)}`));
  if (stale.length === 0) return [];
  const more = stale.length > NAMES_SHOWN ? ` and ${stale.length - NAMES_SHOWN} more` : '';
  const shown = stale.slice(0, NAMES_SHOWN).join(', ');
  return [`Files that this run did not write also fit ${pattern}, and may repeat its rows: ${shown}${more}.`];
}
