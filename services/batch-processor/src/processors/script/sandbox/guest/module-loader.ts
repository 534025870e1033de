type Exports = Record<string, unknown>;

/** Runs a module's code, and returns the values of its `ScriptModule.variables` and `definitions`. */
export type ModuleBody = (
  exports: Exports,
  require: (specifier: string) => Exports,
) => [variables: unknown[], definitions: unknown[]];

export interface ModuleLoader {
  define(path: string, imports: Record<string, string>, body: ModuleBody): void;
  /** Loads a module with all that it imports, and freezes their constants. Of a stateless script it freezes everything. */
  load(path: string): Exports;
  freeze<T>(value: T): T;
  /** Freezes a value that is the same at every load, and adds its objects to `constants`. */
  addConstant<T>(value: T): T;
  /** A saved state refers to these objects by their index, so their order must be the same in every release. */
  readonly constants: readonly object[];
}

export function moduleLoader(stateless: boolean): ModuleLoader {
  const modules = new Map<string, { imports: Record<string, string>; body: ModuleBody; exports?: Exports }>();
  const declared: unknown[] = [];
  const defined: unknown[] = [];
  const constants: object[] = [];

  function evaluate(path: string): Exports {
    const module = modules.get(path)!;
    if (module.exports) return module.exports;
    module.exports = {};
    const [variables, definitions] = module.body(module.exports, (specifier) => {
      if (modules.has(module.imports[specifier] ?? '')) return evaluate(module.imports[specifier]!);
      throw new Error(`"${specifier}" is not a file of this script.`);
    });
    if (stateless) declared.push(module.exports);
    declared.push(variables);
    defined.push(definitions);
    return module.exports;
  }

  /** Worded as the engine's own complaint is, so that it gets the same advice. */
  function refuse(): never {
    throw new TypeError('this value is read-only');
  }

  /** The methods that change a value even when it is frozen. */
  function mutatorsOf(value: object): string[] {
    if (value instanceof Map || value instanceof Set) return ['add', 'set', 'delete', 'clear'];
    return value instanceof Date ? Object.getOwnPropertyNames(Date.prototype).filter((it) => it.startsWith('set')) : [];
  }

  /** A frozen prototype would keep its objects from having a field such as `constructor`, so it is only closed. */
  function freezeOneLevel(value: { prototype?: unknown } | undefined): void {
    Object.preventExtensions(Object.freeze(value)?.prototype);
  }

  function freeze<T>(value: T, seen = new Set<object>()): T {
    if (typeof value === 'function' && stateless) freezeOneLevel(value);
    if (typeof value !== 'object' || value === null || seen.has(value) || ArrayBuffer.isView(value)) return value;
    seen.add(value);
    // Even `replace` writes to a pattern's lastIndex, so that must stay writable.
    if (value instanceof RegExp) return Object.preventExtensions(value);
    if (Object.isExtensible(value))
      for (const method of mutatorsOf(value)) Object.defineProperty(value, method, { value: refuse });
    Object.freeze(value);
    if (value instanceof Map) for (const key of value.keys()) freeze(key, seen);
    for (const item of value instanceof Map || value instanceof Set ? value.values() : Object.values(value))
      freeze(item, seen);
    return value;
  }

  function addConstant<T>(value: T): T {
    const frozen = new Set<object>();
    freeze(value, frozen);
    for (const constant of frozen) constants.push(constant);
    return value;
  }

  return {
    define: (path, imports, body) => void modules.set(path, { imports, body }),
    load(path) {
      const exports = evaluate(path);
      addConstant(declared);
      if (!stateless) return exports;
      freeze(defined);
      for (const name of Object.getOwnPropertyNames(globalThis)) freezeOneLevel(Reflect.get(globalThis, name) as never);
      return exports;
    },
    freeze,
    addConstant,
    constants,
  };
}
