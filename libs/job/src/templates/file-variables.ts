import { parse } from 'node:path';

/** As `fs.Stats` has them. An upload has none. */
export interface FileTimes {
  mtime?: Date;
  birthtime?: Date;
}

/** What templates can say about a file. `folder` is the watched one, by default that of the file. */
export function fileVariables(
  path: string,
  { mtime, birthtime }: FileTimes = {},
  folder?: string,
): Map<string, string> {
  const { dir, base, name, ext } = parse(path);
  const variables = new Map([
    ['folderWatcherPath', (folder ?? (dir || '.')).replace(/\/+$/, '')],
    ['filePath', path],
    ['fileNameWithExtension', base],
    ['fileNameWithoutExtension', name],
    ['fileExtension', ext.slice(1)],
  ]);
  if (mtime) variables.set('fileLastWriteTimeUtc', mtime.toISOString());
  if (birthtime) variables.set('fileCreationTimeUtc', birthtime.toISOString());
  return variables;
}
