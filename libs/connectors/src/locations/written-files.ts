// A path with `{batch}` stands for one output in many files, and a shorter run must replace all of a longer one's. So that
// only rowcall's own files are ever removed, a hidden file beside them lists their digests.

import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { json } from 'node:stream/consumers';
import { ignoreInvalid } from '#platform/errors';
import { BATCH_PLACEHOLDER, batchFile, leadingNumbers } from '#job/scripts/batch-files';
import { bytesOf } from './core/read-range';
import { contentOf } from './file-content';
import { locationOf, statOf } from './locations';

const NAMES_SHOWN = 10;
/** The digest of a file with no bytes. */
const EMPTY = createHash('sha256').digest('hex');

/** The files that one delivery writes, and what becomes of the others that fit the same pattern. */
export class WrittenFiles {
  private readonly digests = new Map<string, string>();

  /** `locate` gives the real path of a folder, and refuses one that may not be used. */
  constructor(private readonly locate = (folder: string) => folder) {}

  /** Passes on the bytes of a file, and notes what they were. */
  async *noting(file: string, bytes: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    const hash = createHash('sha256');
    for await (const chunk of bytes) {
      hash.update(chunk);
      yield chunk;
    }
    this.digests.set(file, hash.digest('hex'));
  }

  /** Removes what an earlier delivery left under the pattern, unless it has been edited. Returns a warning of the rest. */
  async removeStale(pattern: string): Promise<string[]> {
    const before = pattern.slice(0, pattern.indexOf(BATCH_PLACEHOLDER));
    const prefix = /[^/\\]*$/.exec(before)![0];
    const folder = before.slice(0, before.length - prefix.length);
    const real = this.locate(folder || '.').replace(/\/$/, '');
    const location = locationOf(real);
    const names = (await location.list(real || '/', { recursive: false }).catch(() => [])).map((it) => basename(it));
    const batches = new Set(names.flatMap((name) => leadingNumbers(name.slice(prefix.length))));
    const note = `${real}/.${pattern.slice(folder.length).replaceAll(/[/\\{}]/g, '_')}.sha256`;
    const earlier = await readNote(note);

    const own: Record<number, string> = {};
    const left: string[] = [];
    for (const batch of [...batches].sort((a, b) => a - b)) {
      const file = batchFile(pattern, batch);
      const path = `${real}/${file.slice(folder.length)}`;
      if (this.digests.has(file)) own[batch] = this.digests.get(file)!;
      if (this.digests.has(file) || !(await statOf(path))) continue;
      const isOwn = earlier[batch] !== undefined && earlier[batch] === ((await contentOf(path))?.digest ?? EMPTY);
      if (isOwn) await location.remove(path).catch(ignoreInvalid);
      if (await statOf(path)) left.push(file);
    }
    if (Object.keys(own).length > 0) await location.write(note, jsonOf(own)).catch(ignoreInvalid);

    if (left.length === 0) return [];
    const more = left.length > NAMES_SHOWN ? ` and ${left.length - NAMES_SHOWN} more` : '';
    const shown = left.slice(0, NAMES_SHOWN).join(', ');
    return [`Files that this run did not write also fit ${pattern}, and may repeat its rows: ${shown}${more}.`];
  }
}

/** The digest of each batch's file. A note that is missing or cannot be read vouches for none. */
async function readNote(path: string): Promise<Record<number, string | undefined>> {
  try {
    await using file = await locationOf(path).open(path);
    return { ...((await json(bytesOf(file))) as object) };
  } catch {
    return {};
  }
}

async function* jsonOf(value: unknown): AsyncIterable<Uint8Array> {
  yield Buffer.from(JSON.stringify(value));
}
