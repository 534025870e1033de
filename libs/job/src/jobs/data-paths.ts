import { isAbsolute, join } from 'node:path';
import type { Input } from '#contracts/job';

/** In place of a file, the command's stdin or stdout. */
export const STANDARD_STREAM = '-';

/** Whether the path names the same file on every machine, as `s3://bucket/key` does. */
export function isUrl(path: string): boolean {
  return /^[a-z][a-z\d+]*:\/\//.test(path);
}

/** Whether the path means something else in another folder. */
export function isRelative(path: string): boolean {
  return !isAbsolute(path) && !isUrl(path) && path !== STANDARD_STREAM;
}

export function fromFolder(folder: string, path: string): string {
  if (isRelative(path)) return join(folder, path);
  return isAbsolute(path) ? join(path) : path;
}

/** The files and patterns that an input names. A job that an earlier release stored has no `moreFiles`. */
export function inputFilesOf(input: Input | undefined): string[] {
  return input?.file ? [input.file, ...(input.moreFiles ?? [])] : [];
}

export function withInputFiles(input: Input, fileFor: (file: string, where: string) => string): Input {
  const moreFiles = (input.moreFiles ?? []).map((file) => fileFor(file, 'input.moreFiles'));
  return { ...input, file: input.file && fileFor(input.file, 'input.file'), moreFiles };
}

/** What a run calls an input of these files. It is part of the run's identity. */
export function inputNameOf(files: string[]): string {
  return files.map((file) => (file === STANDARD_STREAM ? 'stdin' : file)).join(', ');
}
