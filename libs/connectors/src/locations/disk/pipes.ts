// Node's exit waits for every system call that is under way, and one on a pipe lasts for as long as its writer is
// silent. So nothing here is left waiting in such a call when the process ends.

import { closeSync, constants, openSync, statSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '#platform/errors';

const PIPE_BYTES = 64 * 1024;
const LONGEST_REST_MS = 50;

export function isPipe(path: string): boolean {
  try {
    return statSync(path).isFIFO();
  } catch {
    return false;
  }
}

/** The input of a node or a stored job is opened again by checks and restarts, and may be that of several nodes. */
export function pipeRefusal(path: string): string {
  return `${path} is a pipe, which can be read only once, so no workflow or stored job can take it. Save it to a file.`;
}

/** Opening a named pipe waits for a writer. If the process exits first, it ends that wait by acting as one. */
export function openPipe(path: string): Promise<FileHandle> {
  function endWait(): void {
    try {
      closeSync(openSync(path, constants.O_WRONLY | constants.O_NONBLOCK));
    } catch {
      // The wait is over already, or the pipe is not ours to write to. Then another signal ends the process.
    }
  }
  process.on('exit', endWait);
  return open(path).finally(() => process.off('exit', endWait));
}

/** The bytes of an open pipe or terminal, up to its end. While there are none it rests, and then looks again. */
export async function* bytesOfPipe(pipe: FileHandle): AsyncGenerator<Buffer> {
  // Opening it again is the only way that Node offers to make its reads return at once.
  await using reopened = await open(`/dev/fd/${pipe.fd}`, constants.O_RDONLY | constants.O_NONBLOCK).catch(() => null);
  const buffer = Buffer.allocUnsafe(PIPE_BYTES);
  for (let misses = 0; ;) {
    const read = await (reopened ?? pipe).read(buffer, 0, PIPE_BYTES, null).catch((error: unknown) => {
      if (codeOf(error) !== 'EAGAIN') throw error;
    });
    if (read?.bytesRead === 0) return;
    misses = read ? 0 : misses + 1;
    if (read) yield Buffer.from(buffer.subarray(0, read.bytesRead));
    // A busy writer refills the pipe sooner than any timer fires.
    else if (misses > 1) await sleep(Math.min(misses - 1, LONGEST_REST_MS));
  }
}
