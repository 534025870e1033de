import { readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf } from './errors';

/**
 * Leaves a note that says which process the owner is, and returns the function that removes it. The note is a local
 * file and not in the store, since machines that were cloned from one snapshot cannot be told apart by any id.
 */
export function noteProcess(owner: string): () => void {
  try {
    writeFileSync(noteOf(owner), `${process.pid} ${processSpace()}`, { flag: 'wx', mode: 0o600 });
  } catch {
    // With no note, others wait for the lease.
  }
  return () => rmSync(noteOf(owner), { force: true });
}

/** True only if that is certain. A process whose id is in use again is taken for alive. */
export function hasDied(owner: string): boolean {
  try {
    const [pid, space] = readFileSync(noteOf(owner), 'utf8').split(' ');
    if (space === processSpace()) process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}

function noteOf(owner: string): string {
  return join(tmpdir(), `rowcall-${owner}.pid`);
}

/** A process id has its meaning within one boot and one namespace. This throws on any system but Linux. */
function processSpace(): string {
  return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}/${readlinkSync('/proc/self/ns/pid')}`;
}
