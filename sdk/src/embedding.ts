import { randomUUID } from 'node:crypto';
import { invalid } from './errors';
import type { Handler } from './handler';
import type { Run } from './run';

/** Services that run in this process, as `openRowcall` hands them to their client. */
export interface Embedding {
  /** The functions that they may call, by the name that a job's `handler.closure` gives. */
  readonly closures: Map<string, Handler<never>>;
  /** Whether their store ends with them, so that no run needs to be stopped in good order. */
  readonly isTemporary: boolean;
  close(): Promise<void>;
}

/** Lets the services call a closure by this name, until it is ended. */
export interface Loan {
  readonly name: string;
  /** Keeps the closure for a redrive of this run. */
  rememberFor(id: string): void;
  end(): void;
}

/** How many runs with rejects can be redriven without being given their handler again. */
const REMEMBERED = 100;

/** What a client does besides when the services are its own: it lends them closures, and sees their runs out. */
export class Embedded {
  private readonly redrivable = new Map<string, Handler<never>>();
  /** Each try that is being waited for, with the way to stop it. */
  private readonly underWay = new Map<Promise<Run>, () => void>();
  private closed?: Promise<void>;

  constructor(private readonly services: Embedding) {}

  lend(handler: Handler<never>, name: string = randomUUID()): Loan {
    if (typeof handler !== 'function')
      throw invalid('The handler option is a function. A file goes in the job, as handler.file.');
    const { closures } = this.services;
    closures.set(name, handler);
    return { name, rememberFor: (id) => this.remember(id, handler), end: () => void closures.delete(name) };
  }

  handlerOf(id: string): Handler<never> | undefined {
    return this.redrivable.get(id);
  }

  async track(ended: Promise<Run>, stop: () => void): Promise<Run> {
    this.underWay.set(ended, stop);
    const run = await ended.finally(() => this.underWay.delete(ended));
    if (run.rows.rejected === 0) this.redrivable.delete(run.id);
    return run;
  }

  /** Stops the runs that are under way, and then the services. `disconnect` is called between the two. */
  close(disconnect: () => void): Promise<void> {
    return (this.closed ??= this.stopRuns().then(() => {
      disconnect();
      return this.services.close();
    }));
  }

  private remember(id: string, handler: Handler<never>): void {
    this.redrivable.set(id, handler);
    if (this.redrivable.size > REMEMBERED) this.redrivable.delete(this.redrivable.keys().next().value!);
  }

  private async stopRuns(): Promise<void> {
    if (this.services.isTemporary) return;
    for (const stop of this.underWay.values()) stop();
    await Promise.allSettled(this.underWay.keys());
  }
}
