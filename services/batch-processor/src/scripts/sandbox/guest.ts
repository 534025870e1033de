import type { BatchHook, Hook } from '../hooks';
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
  maxLogLines: number;
  maxLogLineLength: number;
}

/**
 * In the order they happened: a row routed to the main output, the name of the route for the next such row, the end
 * of a row that succeeded, or all that is left of one that failed.
 */
export type Event = Record<string, unknown> | string | 0 | [code: string, message: string, stack?: string];

/** What has happened since the last report. */
export interface GuestReport {
  events: Event[];
  /** `row` is an index among those given to `consume`, or -1. */
  log: [row: number, text: string][];
  /** The row that was being consumed when a call was cut short, likewise. */
  row: number;
  endHinted: boolean;
  cancelled?: string;
}

/** Only text crosses the border, a block of rows at a time, since each crossing costs more than a row does. */
export interface Guest {
  define(module: string, body: ModuleBody): void;
  load(): void;
  call(hook: BatchHook): void;
  /** Takes a flat JSON array: for each row the index of its shape and then its values, or -1 to pass it over. */
  consume(records: string): void;
  /** Returns the model as JSON. */
  endTraining(): string;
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
  askHost: (request: string) => string,
): Guest {
  const { parse, stringify } = JSON;
  const { now } = Date;
  const rowHook = settings.training ? 'train' : 'consume';
  const routes = new Map(settings.routes.map((name) => [name, stringify(name)]));
  const widths = settings.shapes.map((fields) => fields.length);
  // An object literal is several times faster than assigning fields in a loop.
  const builders = settings.shapes.map((fields) => {
    const key = (field: string) => (field === '__proto__' ? '["__proto__"]' : stringify(field));
    const members = fields.map((field, i) => `${key(field)}: values[at + ${i}]`);
    // oxlint-disable-next-line typescript/no-implied-eval
    return new Function('values', 'at', `return { ${members.join()} }`) as (values: unknown[], at: number) => object;
  });

  let hooks: Partial<Record<Hook, (...args: unknown[]) => unknown>> = {};
  let hook = '';
  let events: string[] = [];
  let log: GuestReport['log'] = [];
  let row = -1;
  let rejected: string | undefined;
  let cancelled: string | undefined;
  let endHinted = false;

  function only(method: string, ...allowed: Hook[]): void {
    if (!allowed.includes(hook as Hook))
      throw new Error(`ctx.${method} works in ${allowed.join(', ')}, not in ${hook}.`);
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
    route(routed: unknown, route?: string): void {
      if (hook !== 'consume') only('route', 'consume', 'drain');
      const json = stringify(routed) as string | undefined;
      if (json?.[0] !== '{') throw new TypeError('ctx.route takes an object of fields.');
      if (route) {
        if (!routes.has(route)) throw new RangeError(`The job has no route "${route}".`);
        events.push(routes.get(route)!);
      }
      events.push(json);
    },
    reject(message: unknown): void {
      only('reject', 'consume', 'train');
      rejected ??= stringify(['REJECTED', String(message)]);
    },
    hintEndBatch(): void {
      only('hintEndBatch', 'consume');
      endHinted = true;
    },
    cancelBatch(message: unknown): void {
      only('cancelBatch', 'beginBatch', 'consume', 'drain', 'endBatch');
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
      const values = parse(records) as unknown[];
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
        if (rejected === undefined) events.push('0');
        else {
          events.splice(before, Infinity, rejected);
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
    report() {
      const report = `{"events":[${events.join()}],${stringify({ log, row, endHinted, cancelled }).slice(1)}`;
      [events, log, row, endHinted, cancelled] = [[], [], -1, false, undefined];
      return report;
    },
    save: () => codec.encode(ctx.state),
    restore: (state) => void (ctx.state = codec.decode(state)),
  };
}
