import { relative, sep } from 'node:path';
import picomatch from 'picomatch';
import type { ListFolderResponse_File } from '#contracts/folder';
import { locationOf, statOf } from './locations';

/** Whether a trigger takes a path. A wildcard matches no hidden file, and so none of our own drafts. */
export function matcher(folder: string, pattern: string): (path: string) => boolean {
  const matches = picomatch(pattern || '*', { nocase: true });
  return (path) => {
    const steps = relative(folder, path).split(sep);
    return steps[0] !== '..' && matches(steps.join('/'));
  };
}

/** Oldest first, so that a backlog is taken in the order in which it was written. */
export async function listFolder(
  folder: string,
  pattern: string,
  also: string[] = [],
): Promise<ListFolderResponse_File[]> {
  const all = await locationOf(folder).list(folder, { recursive: /\/|\*\*/.test(pattern) });
  const matches = matcher(folder, pattern);
  const wanted = new Set(also);
  const paths = all.filter((path) => matches(path) || wanted.has(path));
  const found = await Promise.all(
    paths.sort().map(async (path) => {
      const stats = await statOf(path);
      return stats ? [{ path, stats }] : [];
    }),
  );
  return found
    .flat()
    .sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs)
    .map(({ path, stats }) => ({ path, version: `${stats.size}/${stats.mtimeMs}/${stats.ctimeMs}` }));
}
