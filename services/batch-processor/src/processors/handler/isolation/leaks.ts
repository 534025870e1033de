import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as endOfTurn } from 'node:timers/promises';
import { describeThrown } from '../source-line';

interface Call {
  line: number;
  hasSucceeded: boolean;
  leak?: Error;
}

/** Traces a rejected promise that nobody awaited to the call of the handler that made it. */
export class Leaks {
  private readonly calls = new AsyncLocalStorage<Call>();

  /** Makes a call, which fails if a promise that it leaks is rejected before it ends. */
  async watch(line: number, work: () => unknown): Promise<unknown> {
    const call: Call = { line, hasSucceeded: false };
    const returned = await this.calls.run(call, work);
    // Node reports a leaked promise only at the end of the turn.
    await endOfTurn();
    if (call.leak) throw call.leak;
    call.hasSucceeded = true;
    return returned;
  }

  /** For a listener to `unhandledRejection`, which Node runs in the promise's context. Returns why the run fails. */
  blame(error: unknown): string {
    const call = this.calls.getStore();
    const problem = `A promise that the handler did not await was rejected: ${describeThrown(error)}`;
    if (!call) return `${problem}. A row may count as succeeded whose work has failed.`;
    if (call.hasSucceeded) {
      return (
        `${problem}. The call for line ${call.line} made it and had already returned, so it counts as succeeded ` +
        'and is not called again. The same may hold for rows near it. Await the promise, and redo that work yourself.'
      );
    }
    call.leak ??= new Error(problem);
    return `${problem}. The call for line ${call.line} made it. Await the promise.`;
  }
}
