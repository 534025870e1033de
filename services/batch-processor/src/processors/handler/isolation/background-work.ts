import { createHook, executionAsyncResource } from 'node:async_hooks';
import { Session } from 'node:inspector/promises';
import { setImmediate as endOfTurn } from 'node:timers/promises';
import { inspect, types } from 'node:util';
import type { Place } from '#rows/block';
import { isThenable } from '../replies';

export interface Call {
  readonly rows: readonly Place[];
  /** How many promises, timers, sockets and the like it has made. */
  made: number;
  hasSucceeded: boolean;
  /** What it fails with, if it has yet to end. */
  leak?: Error;
}

const MADE_BY = Symbol('rowcall.call');
const QUERY = 'rowcall.query';
type Resource = { [MADE_BY]?: Call };

/**
 * Knows which call of the handler has made each promise and timer, directly or through another. AsyncLocalStorage would
 * say as much for the code that is running, but not which calls have made nothing, or what is left of them at the end.
 */
export class BackgroundWork {
  private calling?: Call;

  constructor() {
    const init = (_id: number, _type: string, _trigger: number, resource: Resource): void => {
      const call = this.callBehind();
      if (call) (resource[MADE_BY] = call).made++;
    };
    createHook({ init }).enable();
  }

  /** The call that has made this promise, or with none given, the one that has led to the code that is running. */
  callBehind(resource: object = executionAsyncResource()): Call | undefined {
    return this.calling ?? (resource as Resource)[MADE_BY];
  }

  /** Makes a call, which fails if it gets a `leak` before it ends. Returns a promise only if there is something to wait for. */
  watch(rows: readonly Place[], work: () => unknown): unknown {
    const call: Call = (this.calling = { rows, made: 0, hasSucceeded: false });
    let returned;
    try {
      returned = work();
    } finally {
      this.calling = undefined;
    }
    return call.made > 0 || isThenable(returned) ? finish(call, returned) : returned;
  }

  /** The calls that have succeeded and still have a promise that can settle, or a timer that has yet to fire once. */
  async unfinishedCalls(): Promise<Call[]> {
    using timer = setTimeout(() => {});
    const promises = await instancesOf<Promise<unknown>>(Promise.prototype);
    const timers = await instancesOf<Timer>(Object.getPrototypeOf(timer) as object);
    const hasSucceeded = (resource: object): boolean => this.callBehind(resource)?.hasSucceeded ?? false;
    const left = [...promises.filter(hasSucceeded).filter(isPending), ...timers.filter(hasSucceeded).filter(isDue)];
    return [...new Set(left.map((resource) => this.callBehind(resource)!))];
  }
}

async function finish(call: Call, returned: unknown): Promise<unknown> {
  const reply = await returned;
  // Node reports a leaked promise only at the end of the turn. A call that has made just the one it returns has leaked none.
  if (call.made > (types.isPromise(returned) ? 1 : 0)) await endOfTurn();
  if (call.leak) throw call.leak;
  call.hasSucceeded = true;
  return reply;
}

function isPending(promise: Promise<unknown>): boolean {
  return /^[^{]*\{\s*<pending>/.test(inspect(promise, { depth: 0 }));
}

type Timer = NodeJS.Timeout & { _destroyed: boolean; _repeat: number | null };

function isDue(timer: Timer): boolean {
  return timer.hasRef() && !timer._destroyed && timer._repeat === null;
}

/** Searches the heap after a garbage collection, which spares every row the cost of keeping a list. */
async function instancesOf<T>(prototype: object): Promise<T[]> {
  const [session, query] = [new Session(), { prototype, found: [] as T[] }];
  const shared = `globalThis[Symbol.for('${QUERY}')]`;
  Reflect.set(globalThis, Symbol.for(QUERY), query);
  session.connect();
  const { result } = await session.post('Runtime.evaluate', { expression: `${shared}.prototype` });
  const { objects } = await session.post('Runtime.queryObjects', { prototypeObjectId: result.objectId! });
  const functionDeclaration = `function () { ${shared}.found = this; }`;
  await session.post('Runtime.callFunctionOn', { objectId: objects.objectId!, functionDeclaration });
  session.disconnect();
  return query.found;
}
