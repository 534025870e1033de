import type { BatchHook, Hook, HOOKS_OF_METHOD } from '../hooks';
import type { ModuleBody, ModuleLoader } from './module-loader';
import type { RowJson } from './row-json';
import type { StateCodec } from './state-codec';

export interface GuestSettings {
  main: string;
  routes: string[];
  parameters: object;
  variables: object;
  /** As JSON, or empty. */
  model: string;
  /** Rows go to `train`, and the hooks of a batch are not called. */
  training: boolean;
  /** How long `consume` takes rows before it reports. */
  turnMs: number;
  routeNewRow: string;
  hooksOfMethod: typeof HOOKS_OF_METHOD;
  maxLogLines: number;
  maxLogLineLength: number;
}

/** What has happened since the last report, besides the events. */
export interface GuestReport {
  /** How many of the records given to `consume` it has got through. */
  consumed: number;
  failures: [row: number, code: string, message: string, stack?: string][];
  /** `row` is an index among those given to `consume`, or -1. */
  log: [row: number, text: string][];
  /** The row that was being consumed when a call was cut short, likewise. */
  row: number;
  endHinted: boolean;
  cancelled?: string;
}

/** Rows cross the border a block at a time, since each crossing costs more than a row does. */
export interface Guest {
  define(module: string, body: ModuleBody): void;
  load(): void;
  call(hook: BatchHook): void;
  /** Takes for each row an object, or its JSON, or '' to pass the row over. */
  consume(records: (object | string)[]): void;
  /**
   * At first a routed row is handed over as an object, which takes half the time. That is right only while rows are
   * flat, since anything nested could change before it is read. From this call on, each becomes JSON as it is routed.
   */
  routeAsJson(): void;
  /** Returns the model as JSON. */
  endTraining(): string;
  /** Hands over the events, flat: the index of the input row or -1, the route, and the routed row or its JSON. */
  flush(): void;
  report(): string;
  save(): string;
  restore(state: string): void;
}

/**
 * The script's side of the border. This function runs inside the sandbox, from its source text, so it can use nothing
 * outside itself. QuickJS is an interpreter, so every operation on the path of a row counts.
 */
export function guest(
  settings: GuestSettings,
  modules: ModuleLoader,
  codec: StateCodec,
  jsonOf: RowJson,
  askHost: (request: string) => string,
  handOver: (events: unknown[]) => void,
): Guest {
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
  /** One of those three is set, which spares looking at each after every row. */
  let eventful = false;
  let rowsAreFlat = true;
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

  function ask(...request: unknown[]): never {
    const { value, error } = parse(askHost(stringify(request))) as { value: never; error?: string };
    if (error) throw new RangeError(error);
    return value;
  }

  function show(value: unknown): string {
    if (value instanceof Error) return `${value.name}: ${value.message}`;
    if (typeof value !== 'object') return String(value as string);
    return stringify(value, (_, it: unknown) => (it instanceof Map || it instanceof Set ? [...it] : it));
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
    model: settings.model ? modules.keep(parse(settings.model) as unknown) : undefined,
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
    hash: (text: unknown, algorithm = 'sha256') => ask('hash', String(text), algorithm),
    formatDate: (time: unknown, pattern: string, zone = 'UTC') => ask('formatDate', time, pattern, zone),
    parseDate: (text: unknown, pattern: string, zone = 'UTC') =>
      new Date(ask('parseDate', String(text), pattern, zone)),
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
   * QuickJS builds an object by way of a shape for each prefix of its keys, and drops a shape with its last object.
   * With these alive it finds them instead, which saves a tenth of the time that a small script takes.
   */
  const prefixes: object[] = [];
  function keepPrefixes(record: object): void {
    for (const key of Object.keys(record).slice(0, 100)) prefixes.push({ ...prefixes.at(-1), [key]: null });
  }

  /** Notes how an eventful row has ended, and says whether the batch ends with it. */
  function settle(): boolean {
    if (rejected) failures.push([row, ...rejected]);
    [rejected, eventful] = [undefined, false];
    return endHinted || cancelled !== undefined;
  }

  function refuseLoss(key: string, value: unknown): unknown {
    const lost = typeof value === 'number' ? !Number.isFinite(value) : value instanceof Map || value instanceof Set;
    if (!lost) return value;
    const what = typeof value === 'number' ? value : `a ${(value as object).constructor.name}`;
    throw new TypeError(`A model is kept as JSON, which cannot hold ${what}${key && `, as in "${key}"`}.`);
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
      const model = hooks.endTraining ? hooks.endTraining(ctx) : ctx.state;
      if (model === undefined) throw new TypeError('endTraining must return the model.');
      return stringify(model, refuseLoss);
    },
    flush,
    report() {
      const report = stringify({ consumed, failures, log, row, endHinted, cancelled });
      [consumed, failures, log, row, endHinted, cancelled] = [0, [], [], -1, false, undefined];
      return report;
    },
    // What `initialize` leaves is for each batch to copy, also where it is a constant.
    save: () => codec.encode(ctx.state, hook === 'initialize'),
    restore: (state) => void (ctx.state = codec.decode(state)),
  };
}
