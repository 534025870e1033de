type Exports = Record<string, unknown>;

/** Runs a module's code, and returns the values of its top-level variables. */
export type ModuleBody = (exports: Exports, require: (specifier: string) => Exports) => unknown[];

export interface ModuleLoader {
  define(path: string, imports: Record<string, string>, body: ModuleBody): void;
  /** Loads a module with all that it imports, and then makes everything they declare read-only. */
  load(path: string): Exports;
  freeze<T>(value: T): T;
  /** Also freezes, but only for a value that is the same at every load, whose objects become constants. */
  keep<T>(value: T): T;
  /** The objects of the modules and of `keep`, in an order that is the same at every load. */
  readonly constants: readonly object[];
}

/** This function runs inside the sandbox, from its source text, so it can use nothing outside itself. */
export function moduleLoader(): ModuleLoader {
  const modules = new Map<string, { imports: Record<string, string>; body: ModuleBody; exports?: Exports }>();
  const declared: unknown[] = [];
  const constants: object[] = [];

  function evaluate(path: string): Exports {
    const module = modules.get(path)!;
    if (module.exports) return module.exports;
    module.exports = {};
    const variables = module.body(module.exports, (specifier) => {
      if (modules.has(module.imports[specifier] ?? '')) return evaluate(module.imports[specifier]!);
      throw new Error(`"${specifier}" is not a file of this script.`);
    });
    declared.push(module.exports, variables);
    return module.exports;
  }

  function refuse(): never {
    throw new TypeError('This value is declared outside the hooks, and cannot change. Keep it in ctx.state.');
  }

  function refuseTest(): never {
    throw new TypeError('With the g or y flag, this pattern would start where its last match ended. Drop the flag.');
  }

  /** The methods that change a value even when it is frozen. */
  function mutatorsOf(value: object): string[] {
    if ([Map, Set, WeakMap, WeakSet].some((kind) => value instanceof kind)) return ['add', 'set', 'delete', 'clear'];
    if (value instanceof Date) return Object.getOwnPropertyNames(Date.prototype).filter((it) => it.startsWith('set'));
    return Symbol.iterator in value && 'next' in value ? ['next'] : [];
  }

  function freeze<T>(value: T, seen = new Set<object>()): T {
    if (typeof value !== 'object' || value === null || seen.has(value)) return value;
    seen.add(value);
    if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) {
      throw new TypeError('Binary data outside the hooks cannot be frozen. Use a plain array.');
    }
    const isOpen = Object.isExtensible(value);
    // Even `replace` writes to a pattern's lastIndex, so that must stay writable.
    if (value instanceof RegExp) {
      const moves = value.global || value.sticky;
      return moves && isOpen ? Object.defineProperty(value, 'test', { value: refuseTest }) : value;
    }
    if (isOpen) for (const method of mutatorsOf(value)) Object.defineProperty(value, method, { value: refuse });
    Object.freeze(value);
    if (value instanceof Map) for (const key of value.keys()) freeze(key, seen);
    for (const item of value instanceof Map || value instanceof Set ? value.values() : Object.values(value))
      freeze(item, seen);
    return value;
  }

  function keep<T>(value: T): T {
    const frozen = new Set<object>();
    freeze(value, frozen);
    for (const constant of frozen) constants.push(constant);
    return value;
  }

  return {
    define: (path, imports, body) => void modules.set(path, { imports, body }),
    load(path) {
      const exports = evaluate(path);
      keep(declared);
      return exports;
    },
    freeze,
    keep,
    constants,
  };
}
