import type { Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { Kind } from './kind';

export class HandlerKind extends Kind {
  override readonly work = 'call';
  override readonly features = ['batch', 'reply', 'cost', 'atMostOnce'] as const;
  override readonly callsHaveSteps = true;
  override readonly callsAreLocal = true;
  override readonly runsServerFiles = true;
  private readonly handler = this.job.handler!;

  override withDefaults(): Job {
    const { batch } = this.job;
    if (!this.handler.file && !this.handler.closure)
      throw new InvalidError('Give handler.file, the module whose default export is called.');
    if (batch?.field || batch?.results !== undefined) {
      throw new InvalidError('A handler takes and returns plain arrays, so leave out batch.field and batch.results.');
    }
    return this.job;
  }

  /** The code is no part of it, because fixing the handler and going on is the usual way of working. */
  override identity(): Record<string, unknown> {
    return { 'handler.file': this.handler.file };
  }

  override withPaths(replace: (path: string) => string): Job {
    const { file } = this.handler;
    return { ...this.job, handler: { ...this.handler, file: file && replace(file) } };
  }
}
