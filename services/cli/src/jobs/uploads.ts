import { Readable } from 'node:stream';
import { bytesOf } from '#connectors/locations/core/read-range';
import { isPipe } from '#connectors/locations/disk/pipes';
import { locationOf } from '#connectors/locations/locations';
import { findFiles } from '#connectors/locations/patterns';
import { inputNameOf, isUrl, STANDARD_STREAM } from '#job/jobs/data-paths';
import { InvalidError } from '#platform/errors';
import type { InputSource } from '#sdk';

export interface Upload {
  input: InputSource;
  inputName: string;
}

/** What to send so that the services have the rows of these files, patterns or stdin. */
export async function uploadOf(paths: string[]): Promise<Upload> {
  if (paths.length > 1 && paths.includes(STANDARD_STREAM))
    throw new InvalidError('Stdin cannot be one of several inputs.');
  const { files, several } = await findFiles(paths);
  const input = several ? { files: files.map((name) => ({ name, content: contentAt(name) })) } : contentAt(files[0]!);
  return { input, inputName: inputNameOf(paths) };
}

/** The SDK reads a regular file itself. */
export function contentAt(path: string): string | Readable {
  if (path !== STANDARD_STREAM && !isUrl(path) && !isPipe(path)) return path;
  async function* bytes(): AsyncIterable<Buffer> {
    if (path === STANDARD_STREAM) return yield* process.stdin;
    await using file = await locationOf(path).open(path);
    yield* bytesOf(file);
  }
  return Readable.from(bytes(), { objectMode: false });
}
