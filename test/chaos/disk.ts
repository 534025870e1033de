import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * A folder that can be made to refuse writes. It is a small file system of its own where we may mount one. Elsewhere
 * `fill` sets the writing process's file size limit to zero, which affects all of that process's files.
 */
export function smallDisk(megabytes) {
  const folder = mkdtempSync(join(tmpdir(), 'rowcall-disk-'));
  const mounted = spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${megabytes}m`, 'tmpfs', folder]).status === 0;
  const ballast = join(folder, 'ballast');
  const limit = ({ child }, bytes) => execFileSync('prlimit', [`--pid=${child.pid}`, `--fsize=${bytes}:`]);
  return {
    folder,
    mounted,
    fill: (writer) => (mounted ? fillWith(ballast) : limit(writer, 0)),
    free: (writer) => (mounted ? rmSync(ballast) : limit(writer, 'unlimited')),
    [Symbol.dispose]() {
      if (mounted) execFileSync('umount', ['--lazy', folder]);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export function mayMount() {
  using disk = smallDisk(1);
  return disk.mounted;
}

function fillWith(path) {
  const chunk = Buffer.alloc(1 << 20);
  try {
    for (;;) appendFileSync(path, chunk);
  } catch (error) {
    if (error.code !== 'ENOSPC') throw error;
  }
}
