// People correct rejected rows in their file. So that a new run can tell, a hidden file beside it has the digest of what
// was written. That is not kept in the store, since runs from several stores and servers may write the same file.

import { realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { ignoreInvalid, InvalidError } from '#platform/errors';
import { disk } from './disk/disk';
import { contentOf } from './file-content';
import { locationOf, statOf } from './locations';

const DIGEST_LENGTH = 64;

/** @throws InvalidError if the file has been changed since rejected rows were written to it. */
export async function refuseEditedRejects(path: string): Promise<void> {
  const written = await readNote(await noteOf(path));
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
  // A bucket's policy may forbid deleting. An empty note is as good as none.
  if (await statOf(note))
    await locationOf(note)
      .remove(note)
      .catch(() => writeNote(note, ''));
  await write();
  const content = rows > 0 && (await contentOf(path));
  if (content) await writeNote(note, content.digest).catch(ignoreInvalid);
}

async function noteOf(path: string): Promise<string> {
  if (locationOf(path) !== disk) return path.replace(/[^/]*$/, (name) => `.${name}.sha256`);
  const real = await realpath(path).catch(() => path);
  return join(dirname(real), `.${basename(real)}.sha256`);
}

/** Empty if there is none. A note that cannot be read is an error, since the file may then have been edited. */
async function readNote(note: string): Promise<string> {
  if (!(await statOf(note))) return '';
  await using file = await locationOf(note).open(note);
  return (await file.read(0, DIGEST_LENGTH)).toString();
}

function writeNote(note: string, digest: string): Promise<void> {
  return locationOf(note).write(note, Readable.from([Buffer.from(digest)]));
}
