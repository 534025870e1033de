import type { Hook, HOOKS_OF_METHOD } from '../../hooks';
import type { Guest, GuestReport, GuestSettings } from './guest-api';
import type { ModuleLoader } from './module-loader';
import type { RowJson } from './row-json';
import type { StateCodec } from './state-codec';

interface Parts {
  modules: ModuleLoader;
  codec: StateCodec;
  jsonOf: RowJson;
  helpers: object;
  show: (value: unknown) => string;
  modelJson: (model: unknown) => string;
  handOver: (events: unknown[]) => void;
}

/** Calls a script's hooks, and notes what they do with `ctx`. QuickJS is an interpreter, so each operation on a row counts. */
export function guest(settings: GuestSettings, parts: Parts): Guest {
  const { modules, codec, jsonOf, helpers, show, modelJson, handOver } = parts;
  const { parse, stringify } = JSON;
  const { now } = Date;
  const PlainObject = Object;
  /** One call may route more rows than the sandbox could hold, so they leave in parts of this length. */
  const PART = 3 * 8192;
  const rowHook = settings.training ? 'train' : 'consume';
  const routes = new Set(settings.routes);

  let hooks: Partial<Record<Hook, (...args: unknown[]) => unknown>> = {};
  let hook = '';
  let events: unknown[] = [];
  let log: GuestReport['log'] = [];
  let failures: GuestReport['failures'] = [];
  let consumed = 0;
  let row = -1;
  let rejected: [code: string, message: string, stack?: string] | undefined;
  let cancelled: string | undefined;
  let endHinted = false;
  /** Whether any of the three above is set, so that the loop over rows has one flag to test. */
  let eventful = false;
  // A script with module state cannot take a step again, so it cannot find out by trying.
  let rowsAreFlat = settings.stateless;
  /** Whether a row that is routed now is handed over as an object. */
  let direct = false;

  function only(method: keyof typeof HOOKS_OF_METHOD): void {
    const allowed: string[] = settings.hooksOfMethod[method];
    if (!allowed.includes(hook)) throw new Error(`ctx.${method} works in ${allowed.join(', ')}, not in ${hook}.`);
  }

  function routeNamed(name: unknown): string {
    if (!name) {
      throw new RangeError(`The route's name is ${stringify(name)}. For the main output, give ctx.route only the row.`);
    }
    const text = String(name as string);
    if (!routes.has(text)) throw new RangeError(`The job has no route "${text}".`);
    return text;
  }

  function route(routed: { toJSON?: unknown } | undefined, ...named: [string?]): void {
    if (!direct) only('route');
    const name = named.length === 0 ? '' : routeNamed(named[0]);
    const isPlain = direct && routed?.constructor === PlainObject && !routed.toJSON;
    const copy = isPlain ? { ...routed } : jsonOf(routed);
    if (events.push(row, name, copy) >= PART) flush();
  }

  function flush(): void {
    handOver(events);
    events = [];
  }

  const ctx = {
    state: {} as unknown,
    parameters: modules.freeze(settings.parameters),
    variables: modules.freeze(settings.variables),
    model: settings.model ? modules.addConstant(parse(settings.model) as unknown) : undefined,
    route,
    reject(message: unknown): void {
      only('reject');
      rejected ??= ['REJECTED', String(message)];
      eventful = true;
    },
    hintEndBatch(): void {
      only('hintEndBatch');
      endHinted = eventful = true;
    },
    cancelBatch(message: unknown): void {
      only('cancelBatch');
      cancelled ??= String(message);
      eventful = true;
    },
    log(...values: unknown[]): void {
      if (log.length > settings.maxLogLines) return;
      log.push([row, values.map(show).join(' ').slice(0, settings.maxLogLineLength)]);
    },
    ...helpers,
  };
  Object.seal(ctx);
  Object.defineProperty(globalThis, settings.routeNewRow, {
    value(receiver: typeof ctx, routed: object): void {
      if (!direct || receiver.route !== route) return receiver.route(routed);
      if (events.push(row, '', routed) >= PART) flush();
    },
  });

  function fail(thrown: unknown): void {
    // Out of memory, QuickJS throws null if it cannot even make the error. That is no fault of one row.
    if (thrown === null || show(thrown) === 'InternalError: out of memory') throw thrown;
    rejected = ['SCRIPT_ERROR', show(thrown), thrown instanceof Error ? thrown.stack : ''];
    eventful = true;
  }

  /**
   * To build the object {a, b, c}, QuickJS needs the layouts of {a} and {a, b}, and it frees a layout that no object
   * has. Keeping one object of each spares making them for every row, which is a tenth of a small script's time.
   */
  const prefixes: object[] = [];
  function keepPrefixes(record: object): void {
    for (const key of Object.keys(record).slice(0, 100)) prefixes.push({ ...prefixes.at(-1), [key]: null });
  }

  /** Notes how an eventful row has ended, and says whether the segment ends with it. */
  function settle(): boolean {
    if (rejected) failures.push([row, ...rejected]);
    [rejected, eventful] = [undefined, false];
    return endHinted || cancelled !== undefined;
  }

  return {
    define(module, body) {
      const { path, imports } = parse(module) as { path: string; imports: Record<string, string> };
      modules.define(path, imports, body);
    },
    load() {
      hooks = modules.load(settings.main) as typeof hooks;
    },
    call(name) {
      hook = name;
      if (!settings.training) hooks[name]?.(ctx);
    },
    consume(records) {
      const consume = hooks[rowHook] ?? (() => {});
      const until = now() + settings.turnMs;
      const last = records.length - 1;
      if (prefixes.length === 0 && typeof records[0] === 'object') keepPrefixes(records[0]);
      hook = rowHook;
      direct = rowsAreFlat && !settings.training;
      do {
        const record = records[++row];
        try {
          if (typeof record === 'object') consume(record, ctx);
          else if (record) consume(parse(record), ctx);
        } catch (thrown) {
          fail(thrown);
        }
      } while (!(eventful && settle()) && row < last && now() <= until);
      [consumed, row, direct] = [row + 1, -1, false];
    },
    routeAsJson: () => void (rowsAreFlat = false),
    endTraining() {
      hook = 'endTraining';
      if (hooks.endTraining) return modelJson(hooks.endTraining(ctx));
      const model = modelJson(ctx.state);
      if (settings.stateless || model !== '{}') return model;
      throw new TypeError(
        'ctx.state is empty, and module state ends with the training. Return the model from endTraining.',
      );
    },
    flush,
    report() {
      const report = stringify({ consumed, failures, log, row, endHinted, cancelled });
      [consumed, failures, log, row, endHinted, cancelled] = [0, [], [], -1, false, undefined];
      return report;
    },
    // Each segment gets its own copy of what `initialize` left, so a constant in that is copied too.
    save: () => codec.encode(ctx.state, hook === 'initialize'),
    restore: (state) => void (ctx.state = codec.decode(state)),
  };
}
