import type { BatchHook, Hook, HOOKS_OF_METHOD } from '../hooks';
import type { ModuleBody, ModuleLoader } from './module-loader';
import type { StateCodec } from './state-codec';

export interface GuestSettings {
  main: string;
  /** The field names of each record type. */
  shapes: string[][];
  routes: string[];
  parameters: object;
  variables: object;
  /** As JSON, or empty. */
  model: string;
  /** Rows go to `train`, and the hooks of a batch are not called. */
  training: boolean;
  /** How long `consume` takes rows before it reports. */
  turnMs: number;
  marks: Marks;
  hooksOfMethod: typeof HOOKS_OF_METHOD;
  maxLogLines: number;
  maxLogLineLength: number;
}

/**
 * Events are a flat list of primitives, in which each event starts with one of these marks. A mark from 0 up is a
 * routed row: it is the index of a `RowLayout`, and a value for each of that layout's keys follows.
 */
export interface Marks {
  /** Ends a row. */
  succeeded: number;
  /** Ends a row, and is all that is left of it. `[code, message, stack]` follows as JSON. */
  failed: number;
  /** A routed row that fits no layout. Its route and its JSON follow. */
  json: number;
}

/** The route and the keys that routed rows have in common. */
export interface RowLayout {
  route: string;
  keys: string[];
}

/** What has happened since the last report, besides the events. */
export interface GuestReport {
  /** Those that are new. */
  layouts: RowLayout[];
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
  /** Takes a flat array, or its JSON: for each row the index of its shape and then its values, or -1 to pass it over. */
  consume(records: unknown[] | string): void;
  /** Returns the model as JSON. */
  endTraining(): string;
  /** Hands over the events so far. */
  events(): unknown[];
  report(): string;
  save(): string;
  restore(state: string): void;
}

/** Adds a routed row to the events if it has the writer's layout and holds only primitives. Says whether it did. */
type Writer = (row: unknown, events: unknown[], keys: typeof Object.keys) => unknown;

/**
 * The script's side of the border. This function runs inside the sandbox, from its source text, so it can use nothing
 * outside itself. QuickJS is an interpreter, so every operation on the path of a row counts.
 */
export function guest(
  settings: GuestSettings,
  modules: ModuleLoader,
  codec: StateCodec,
  askHost: (request: string) => string,
): Guest {
  const { parse, stringify } = JSON;
  const { now } = Date;
  const { keys } = Object;
  const { succeeded, failed, json } = settings.marks;
  const rowHook = settings.training ? 'train' : 'consume';
  const widths = settings.shapes.map((fields) => fields.length);
  // An object literal is several times faster than assigning fields in a loop.
  const builders = settings.shapes.map((fields) => {
    const key = (field: string) => (field === '__proto__' ? '["__proto__"]' : stringify(field));
    const members = fields.map((field, i) => `${key(field)}: values[at + ${i}]`);
    // oxlint-disable-next-line typescript/no-implied-eval
    return new Function('values', 'at', `return { ${members.join()} }`) as (values: unknown[], at: number) => object;
  });

  // Compiling pays only while rows are alike, and a function's variables must fit on the stack.
  const [MAX_LAYOUTS, MAX_LAYOUT_KEYS] = [32, 500];
  const writers = Object.create(null) as Record<string, Writer | undefined>;
  for (const route of ['', ...settings.routes]) writers[route] = undefined;

  let hooks: Partial<Record<Hook, (...args: unknown[]) => unknown>> = {};
  let hook = '';
  let events: unknown[] = [];
  let layouts: RowLayout[] = [];
  let layoutCount = 0;
  let log: GuestReport['log'] = [];
  let row = -1;
  let rejected: string | undefined;
  let cancelled: string | undefined;
  let endHinted = false;
  let routing = false;

  function only(method: keyof typeof HOOKS_OF_METHOD): void {
    const allowed: string[] = settings.hooksOfMethod[method];
    if (!allowed.includes(hook)) throw new Error(`ctx.${method} works in ${allowed.join(', ')}, not in ${hook}.`);
  }

  function refuseName(name: unknown): never {
    throw new RangeError(`The route's name is ${stringify(name)}. For the main output, give ctx.route only the row.`);
  }

  function jsonOfRow(routed: unknown): string | undefined {
    routing = true;
    try {
      return stringify(routed);
    } finally {
      routing = false;
    }
  }

  /** The slow way, which takes any row. Its keys then become the layout that the route's next rows are tried with. */
  function routeAsJson(routed: unknown, route: string): void {
    const text = jsonOfRow(routed);
    if (text?.[0] !== '{') throw new TypeError('ctx.route takes an object of fields.');
    if (!(route in writers)) throw new RangeError(`The job has no route "${route}".`);
    events.push(json, String(route), text);
    if (layoutCount === MAX_LAYOUTS) return;
    const names = keys(routed as object);
    if (names.length === 0 || names.length > MAX_LAYOUT_KEYS) return;
    writers[route] = writerFor(layoutCount++, names);
    layouts.push({ route: String(route), keys: names });
  }

  function writerFor(mark: number, names: string[]): Writer {
    const each = (code: (value: string, key: string, i: number) => string, separator: string) =>
      names.map((name, i) => code(`v${i}`, stringify(name), i)).join(separator);
    const isPrimitive = (v: string) =>
      `(typeof ${v} === 'string' || typeof ${v} === 'number' || typeof ${v} === 'boolean' || ${v} === null)`;
    const body = `
      if (typeof row !== 'object' || row === null || row.toJSON !== undefined) return false;
      var names = keys(row);
      if (names.length !== ${names.length} || ${each((_, key, i) => `names[${i}] !== ${key}`, '||')}) return false;
      var { ${each((value, key) => `${key}: ${value}`, ',')} } = row;
      return ${each(isPrimitive, '&&')} && events.push(${mark}, ${each((value) => value, ',')});`;
    // oxlint-disable-next-line typescript/no-implied-eval
    return new Function('row', 'events', 'keys', body) as Writer;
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

  const ctx = {
    state: {} as unknown,
    parameters: modules.freeze(settings.parameters),
    variables: modules.freeze(settings.variables),
    model: settings.model ? modules.freeze(parse(settings.model) as unknown) : undefined,
    route(routed: unknown, ...named: [string?]): void {
      if (hook !== 'consume') only('route');
      const route = named.length === 0 ? '' : named[0] || refuseName(named[0]);
      if (!writers[route]?.(routed, events, keys)) routeAsJson(routed, route);
    },
    reject(message: unknown): void {
      only('reject');
      rejected ??= stringify(['REJECTED', String(message)]);
    },
    hintEndBatch(): void {
      only('hintEndBatch');
      endHinted = true;
    },
    cancelBatch(message: unknown): void {
      only('cancelBatch');
      cancelled ??= String(message);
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
  Object.defineProperty(BigInt.prototype, 'toJSON', {
    value(this: bigint) {
      return String(this);
    },
  });

  // JSON makes {} of these. Through toJSON they are noticed at no cost to the rows that have none.
  const opaque = {
    'a Map': Map.prototype,
    'a Set': Set.prototype,
    'an Error': Error.prototype,
    'a RegExp': RegExp.prototype,
    'an iterator': Object.getPrototypeOf(Object.getPrototypeOf([].values())) as object,
  };
  for (const [what, prototype] of Object.entries(opaque)) {
    Object.defineProperty(prototype, 'toJSON', {
      writable: true,
      value(this: unknown, key: string) {
        if (!routing) return this;
        throw new TypeError(
          `Cannot route ${what}${key && `, as in "${key}"`}. Make it text, an array or a plain object.`,
        );
      },
    });
  }

  function failure(thrown: unknown): string {
    // Out of memory, QuickJS throws null if it cannot even make the error. That is no fault of one row.
    if (thrown === null || show(thrown) === 'InternalError: out of memory') throw thrown;
    return stringify(['SCRIPT_ERROR', show(thrown), thrown instanceof Error ? thrown.stack : '']);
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
      const values = typeof records === 'string' ? (parse(records) as unknown[]) : records;
      const consume = hooks[rowHook] ?? (() => {});
      const until = now() + settings.turnMs;
      hook = rowHook;
      for (let at = 0, end = values.length; at < end;) {
        const shape = values[at++] as number;
        const before = events.length;
        row++;
        if (shape >= 0) {
          try {
            consume(builders[shape]!(values, at), ctx);
          } catch (thrown) {
            rejected = failure(thrown);
          }
          at += widths[shape]!;
        }
        if (rejected === undefined) events.push(succeeded);
        else {
          events.splice(before, Infinity, failed, rejected);
          rejected = undefined;
        }
        if (endHinted || cancelled !== undefined || now() > until) break;
      }
      row = -1;
    },
    endTraining() {
      hook = 'endTraining';
      const model = hooks.endTraining ? hooks.endTraining(ctx) : ctx.state;
      if (model === undefined) throw new TypeError('endTraining must return the model.');
      return stringify(model, refuseLoss);
    },
    events() {
      const taken = events;
      events = [];
      return taken;
    },
    report() {
      const report = stringify({ layouts, log, row, endHinted, cancelled });
      [layouts, log, row, endHinted, cancelled] = [[], [], -1, false, undefined];
      return report;
    },
    save: () => codec.encode(ctx.state),
    restore: (state) => void (ctx.state = codec.decode(state)),
  };
}
