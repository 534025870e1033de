import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { Config } from '#platform/config';
import { InvalidError, messageOf } from '#platform/errors';
import type { Compilation, Compiled } from './compile';

const TIMEOUT_MS = 60_000;
/** How long the thread is kept after a check, since an editor's next check or the run itself often follows. */
const LINGER_MS = 60_000;
/** A command has no editor, so once its job is compiled only the next node of a workflow can need the thread. */
const SHORT_LINGER_MS = 1000;

/** Compiles on a thread of its own, because TypeScript blocks for a second and holds much memory until the thread ends. */
@Injectable()
export class Compiler implements OnModuleDestroy {
  private readonly turns = new Mutex();
  private worker?: Worker;
  private linger?: NodeJS.Timeout;

  constructor(private readonly config: Config) {}

  compile(compilation: Compilation): Promise<Compiled> {
    return this.turns.runExclusive(async () => {
      clearTimeout(this.linger);
      this.worker ??= new Worker(join(__dirname, 'compiler-thread.js'), {
        resourceLimits: { maxOldGenerationSizeMb: 512 },
      });
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      try {
        this.worker.postMessage(compilation);
        const [compiled] = (await once(this.worker, 'message', { signal })) as [Compiled];
        this.linger = setTimeout(
          () => void this.dismiss(),
          this.config.owner && compilation.routes ? SHORT_LINGER_MS : LINGER_MS,
        );
        return compiled;
      } catch (cause) {
        await this.dismiss();
        const reason = signal.aborted ? 'it takes more than a minute' : messageOf(cause);
        throw new InvalidError(`${compilation.main} cannot be checked: ${reason}.`, { cause });
      }
    });
  }

  onModuleDestroy(): Promise<void> {
    return this.dismiss();
  }

  private async dismiss(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    clearTimeout(this.linger);
    await worker?.terminate();
  }
}
