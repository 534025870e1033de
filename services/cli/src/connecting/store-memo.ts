import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const KEPT_MS = 90 * 86_400_000;

/** A note, in the user's state folder, of the store in which a piece of work last ran. A run does not depend on it. */
export class StoreMemo {
  private readonly folder = join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'rowcall/stores');
  private readonly path: string;

  constructor(work: unknown) {
    this.path = join(this.folder, hash('sha256', JSON.stringify(work)));
  }

  read(): string | undefined {
    try {
      return readFileSync(this.path, 'utf8');
    } catch {
      return undefined;
    }
  }

  write(store: string): void {
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(this.path, store);
      this.removeOld();
    } catch {
      // Services and containers often have no home folder that they can write to.
    }
  }

  private removeOld(): void {
    for (const name of readdirSync(this.folder)) {
      const path = join(this.folder, name);
      if (statSync(path).mtimeMs < Date.now() - KEPT_MS) rmSync(path);
    }
  }
}
