// People correct rejected rows in their file. So that a new run can tell, a hidden file beside it has the digest of what
// was written. That is not kept in the store, since runs from several stores and servers may write the same file.

import { readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InvalidError } from '#platform/errors';
import { disk } from './disk/disk';
import { contentOf } from './file-content';
import { locationOf } from './locations';

/** @throws InvalidError if the file has been changed since rejected rows were written to it. */
export async function refuseEditedRejects(path: string): Promise<void> {
  const note = await noteOf(path);
  const written = note && (await readFile(note, 'utf8').catch(() => ''));
  const content = written && (await contentOf(path));
  if (!content || content.digest === written) return;
  throw new InvalidError(
    `${path} has been edited, and a new run would replace it. If it holds your corrections, give it to ` +
      '"rowcall redrive" with the run that wrote it. Otherwise move or delete it, and try again.',
  );
}

/** Has `write` replace the file, and notes what it then holds. A crash leaves no note, and never a wrong one. */
export async function writeRejects(path: string, rows: number, write: () => Promise<void>): Promise<void> {
  const note = await noteOf(path);
  if (note) await rm(note, { force: true });
  await write();
  const content = note && rows > 0 && (await contentOf(path));
  // Only a new file is written, so that a link in the note's place leads nowhere.
  if (content) await writeFile(note, content.digest, { flag: 'wx' }).catch(() => {});
}

/** Undefined for an object in a bucket, which nobody edits in place. */
async function noteOf(path: string): Promise<string | undefined> {
  if (locationOf(path) !== disk) return undefined;
  const real = await realpath(path).catch(() => path);
  return join(dirname(real), `.${basename(real)}.sha256`);
}
