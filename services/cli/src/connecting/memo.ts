import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const KEPT_MS = 90 * 86_400_000;

/** A note, in the user's state folder, such as of the store in which a piece of work last ran. No run depends on it. */
export class Memo {
  private readonly folder: string;
  private readonly path: string;

  constructor(topic: 'stores' | 'files', work: unknown) {
    this.folder = join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'rowcall', topic);
    this.path = join(this.folder, hash('sha256', JSON.stringify(work)));
  }

  read(): string | undefined {
    try {
      return readFileSync(this.path, 'utf8');
    } catch {
      return undefined;
    }
  }

  write(text: string): void {
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(this.path, text);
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
