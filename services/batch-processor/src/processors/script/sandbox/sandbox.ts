import type { QuickJSContext, QuickJSHandle, VmCallResult } from 'quickjs-emscripten-core';
import type { ScriptModule } from '#contracts/batch_processor';
import { messageOf } from '#platform/errors';
import { MAX_LOG_LINE_LENGTH, MAX_LOG_LINES } from '#job/scripts/log';
import { HOOKS_OF_METHOD, ROUTE_NEW_ROW, type LifecycleHook } from '../hooks';
import { MEMORY_MB, newEngine } from '../../../quickjs/engine';
import { withFrozenHint } from './frozen-hint';
import type { Guest, GuestReport, GuestSettings } from './guest/guest-api';
import { guestSource, moduleSource } from './guest-source';
import { answerGuest } from './host-functions';
import { SourceLines } from './source-lines';

/** Short enough for a slow script to show progress, to hear a stop and to let the thread's other partitions in. */
const TURN_MS = 250;
/** Added to the job's timeout, for the time that passing rows in and out takes. */
const GRACE_MS = 1000;
const SAVING_MS = 60_000;
/** Charged for each item that is handed over, besides its bytes, so that the number of tiny rows is limited too. */
const BYTES_PER_EVENT = 16;

export type SandboxSettings = Pick<
  GuestSettings,
  'routes' | 'parameters' | 'variables' | 'model' | 'training' | 'stateless'
>;

/** The script cannot go on, and no single row is to blame. */
export class ScriptFault extends Error {
  /** What the script did before, if it could still tell. */
  report?: GuestReport;
}

/** One loaded script. Every method blocks the thread, for no longer than the timeout, and may throw ScriptFault. */
export class Sandbox {
  readonly lines: SourceLines;
  private vm!: QuickJSContext;
  private guest!: QuickJSHandle;
  private deadline = Infinity;
  private exhausted = false;
  private readonly routed: Buffer[] = [];
  private routedBytes = 0;

  private constructor(
    modules: ScriptModule[],
    private readonly timeoutMs: number,
    private readonly rowHook: string,
  ) {
    this.lines = new SourceLines(modules);
  }

  static async load(modules: ScriptModule[], settings: SandboxSettings, timeoutMs: number): Promise<Sandbox> {
    const sandbox = new Sandbox(modules, timeoutMs, settings.training ? 'train' : 'consume');
    sandbox.vm = await newEngine(
      () => performance.now() > sandbox.deadline,
      () => (sandbox.exhausted = true),
    );
    const limits = { turnMs: TURN_MS, maxLogLines: MAX_LOG_LINES, maxLogLineLength: MAX_LOG_LINE_LENGTH };
    const names = { hooksOfMethod: HOOKS_OF_METHOD, routeNewRow: ROUTE_NEW_ROW };
    sandbox.install(modules, { ...settings, ...limits, ...names, main: modules[0]!.path });
    return sandbox;
  }

  call(hook: LifecycleHook): GuestReport {
    return this.reporting(() => this.invoke(hook, 'call', hook));
  }

  /** Consumes at least the first of the records. It stops early after its turn, and where the segment ends. */
  consume(records: Buffer): GuestReport {
    return this.reporting(() => this.invoke(this.rowHook, 'consume', records));
  }

  /** Takes out what has been routed, as parts in the engine's format. A part is empty if that format cannot hold it. */
  events(): Buffer[] {
    this.invoke('routing', 'flush', '', SAVING_MS);
    this.routedBytes = 0;
    return this.routed.splice(0);
  }

  routeAsJson(): void {
    this.invoke('routing', 'routeAsJson');
  }

  endTraining(): GuestReport & { model: string } {
    let model = '';
    const report = this.reporting(() => (model = this.invoke('endTraining', 'endTraining')));
    return { ...report, model };
  }

  save(): string {
    return this.invoke('saving its state', 'save', '', SAVING_MS);
  }

  restore(state: string): void {
    this.invoke('restoring its state', 'restore', state, SAVING_MS);
  }

  private install(modules: ScriptModule[], settings: GuestSettings): void {
    const { vm } = this;
    const evaluate = (code: string, path: string) =>
      this.guarded('loading', () => vm.evalCode(code, path, { type: 'global', strict: true }));
    const start = evaluate(guestSource(settings), '<rowcall>');
    const askHost = vm.newFunction('askHost', (request) => vm.newString(answerGuest(vm.getString(request))));
    const handOver = vm.newFunction('handOver', (events) => this.keepRouted(events));
    this.guest = this.guarded('loading', () => vm.callFunction(start, vm.undefined, askHost, handOver));

    for (const module of modules) {
      const { path, imports } = module;
      const body = evaluate(moduleSource(module), path);
      const description = vm.newString(JSON.stringify({ path, imports }));
      this.guarded('loading', () => vm.callMethod(this.guest, 'define', [description, body]));
    }
    this.invoke('loading', 'load');
  }

  /** Routed rows wait outside the engine's memory, under a limit of the same size. */
  private keepRouted(events: QuickJSHandle): void {
    const { vm } = this;
    using encoded = vm.encodeBinaryJSON(events);
    const isEncoded = vm.typeof(encoded) === 'object';
    const part = isEncoded ? vm.getArrayBuffer(encoded).consume(({ value }) => Buffer.from(value)) : Buffer.of();
    this.routed.push(part);
    using count = vm.getProp(events, 'length');
    this.routedBytes += part.length + BYTES_PER_EVENT * vm.getNumber(count);
    if (this.routedBytes > MEMORY_MB << 20) [this.exhausted, this.deadline] = [true, -Infinity];
  }

  private reporting(work: () => void): GuestReport {
    const report = () => JSON.parse(this.invoke('routing', 'report', '', SAVING_MS)) as GuestReport;
    try {
      work();
    } catch (fault) {
      try {
        if (fault instanceof ScriptFault) fault.report = report();
      } catch {
        // A script that has used up its memory may be unable to report. The first fault is the one to tell.
      }
      throw fault;
    }
    return report();
  }

  private invoke(
    activity: string,
    method: keyof Guest,
    input: string | Buffer = '',
    limitMs = this.timeoutMs + GRACE_MS,
  ): string {
    const { vm } = this;
    const call = () => this.handleOf(input).consume((argument) => vm.callMethod(this.guest, method, [argument]));
    const output = this.guarded(activity, call, limitMs).consume((result) => vm.getString(result));
    if (!vm.runtime.hasPendingJob() || method === 'report') return output;
    throw new ScriptFault(`The script left a promise waiting in ${activity}, and its work would be lost`);
  }

  private handleOf(input: string | Buffer): QuickJSHandle {
    const { vm } = this;
    if (typeof input === 'string') return vm.newString(input);
    return vm.newArrayBuffer(new Uint8Array(input).buffer).consume((bytes) => vm.decodeBinaryJSON(bytes));
  }

  private guarded(activity: string, work: () => VmCallResult<QuickJSHandle>, limitMs = SAVING_MS): QuickJSHandle {
    this.deadline = performance.now() + limitMs;
    this.exhausted = false;
    let thrown: unknown;
    let late = false;
    try {
      const result = work();
      if (!result.error && !this.exhausted) return result.value;
      late = performance.now() > this.deadline;
      this.deadline = performance.now() + GRACE_MS;
      thrown = result.error && this.vm.dump(result.error);
    } catch (trap) {
      thrown = trap;
    }
    const { name = 'Error', message, stack } = (thrown ?? {}) as Partial<Error>;
    let what = withFrozenHint(`failed in ${activity}: ${name}: ${messageOf(thrown)}`);
    if (late) what = `did not finish ${activity} within its timeout of ${this.timeoutMs / 1000} s`;
    // QuickJS refuses a size that no memory could hold without asking for more, and has no class for that error.
    if (this.exhausted || (name === 'InternalError' && message === 'out of memory'))
      what = `used up its ${MEMORY_MB} MB of memory in ${activity}`;
    throw new ScriptFault(this.lines.place(`The script ${what}`, stack));
  }
}
