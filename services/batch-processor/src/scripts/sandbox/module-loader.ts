type Exports = Record<string, unknown>;

/** Runs a module's code, and returns the values of its top-level variables. */
export type ModuleBody = (exports: Exports, require: (specifier: string) => Exports) => unknown[];

export interface ModuleLoader {
  define(path: string, imports: Record<string, string>, body: ModuleBody): void;
  /** Loads a module with all that it imports, and then makes everything they declare read-only. */
  load(path: string): Exports;
  freeze<T>(value: T): T;
}

/** This function runs inside the sandbox, from its source text, so it can use nothing outside itself. */
export function moduleLoader(): ModuleLoader {
  const modules = new Map<string, { imports: Record<string, string>; body: ModuleBody; exports?: Exports }>();
  const declared: unknown[] = [];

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

  function freeze<T>(value: T): T {
    // Matching moves a regular expression's lastIndex, and the language cannot freeze a typed array.
    const exempt = typeof value !== 'object' || value instanceof RegExp || ArrayBuffer.isView(value);
    if (exempt || Object.isFrozen(value)) return value;
    const isCollection = value instanceof Map || value instanceof Set;
    for (const method of isCollection ? ['add', 'set', 'delete', 'clear'] : []) {
      Object.defineProperty(value, method, { value: refuse });
    }
    Object.freeze(value);
    for (const item of isCollection ? value.values() : Object.values(value as object)) freeze(item);
    return value;
  }

  return {
    define: (path, imports, body) => void modules.set(path, { imports, body }),
    load(path) {
      const exports = evaluate(path);
      freeze(declared);
      return exports;
    },
    freeze,
  };
}
