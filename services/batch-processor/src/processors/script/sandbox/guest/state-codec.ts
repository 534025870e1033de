export interface StateCodec {
  /** @throws TypeError naming a value that cannot be saved. */
  encode: (state: unknown, copyConstants?: boolean) => string;
  decode: (text: string) => unknown;
}

/**
 * Saves `ctx.state` as JSON in which whatever JSON would lose is an array that starts with a tag. An object that
 * appears twice stays one object, and one of the `constants` stays that constant.
 */
export function stateCodec(constants: readonly object[]): StateCodec {
  let copying = false;
  let places: Map<unknown, number> | undefined;

  /** The index is built on first use, since most states hold no constant. */
  function placeOf(value: unknown): number | undefined {
    if (copying || Object.isExtensible(value)) return undefined;
    return (places ??= new Map(constants.map((constant, place) => [constant, place]))).get(value);
  }

  /** An array may have gaps, or fields with names, as a match does. */
  function isList(array: unknown[]): boolean {
    return !array.includes(undefined) && Object.values(array).length === array.length;
  }

  function pack(value: unknown, seen: Map<unknown, number>, key: unknown): unknown {
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
    if (Object.is(value, -0)) return ['number', '-0'];
    if (typeof value === 'number') return Number.isFinite(value) ? value : ['number', String(value)];
    if (typeof value === 'bigint') return ['bigint', String(value)];
    if (value === undefined) return ['undefined'];
    if (seen.has(value)) return ['again', seen.get(value)];
    const place = placeOf(value);
    if (place !== undefined) return ['constant', place];
    seen.set(value, seen.size);

    const items = (tag: string, values: Iterable<unknown>) => [tag, Array.from(values, (it) => pack(it, seen, key))];
    const pairs = (tag: string, entries: Iterable<[unknown, unknown]>) => {
      const flat = [];
      for (const [name, it] of entries) flat.push(pack(name, seen, key), pack(it, seen, name));
      return [tag, flat];
    };
    const prototype = Object.getPrototypeOf(value) as object | null;
    if (prototype === Object.prototype) return pairs('object', Object.entries(value));
    if (prototype === null) return pairs('dictionary', Object.entries(value));
    if (prototype === Array.prototype) {
      const array = value as unknown[];
      return isList(array) ? items('array', array) : [...pairs('sparse', Object.entries(array)), array.length];
    }
    if (prototype === Map.prototype) return pairs('map', value as Map<unknown, unknown>);
    if (prototype === Set.prototype) return items('set', value as Set<unknown>);
    if (prototype === Date.prototype) return ['date', String((value as Date).getTime())];
    const what = typeof value === 'object' ? `an instance of ${prototype.constructor.name}` : `a ${typeof value}`;
    throw new TypeError(
      `ctx.state cannot be saved: "${String(key)}" holds ${what}. ` +
        'Use plain objects, arrays, Maps, Sets and Dates.',
    );
  }

  function unpack(packed: unknown, seen: unknown[]): unknown {
    if (!Array.isArray(packed)) return packed;
    const [tag, content, length] = packed as [string, never, number];
    if (tag === 'undefined') return undefined;
    if (tag === 'number') return Number(content);
    if (tag === 'bigint') return BigInt(content);
    if (tag === 'again') return seen[content];
    if (tag === 'constant') return constants[content];
    if (tag === 'date') return seen[seen.push(new Date(Number(content))) - 1];

    const items: unknown[] = content;
    const fill = <T>(container: T, add: (container: T, next: () => unknown) => unknown): T => {
      seen.push(container);
      let at = 0;
      const next = () => unpack(items[at++], seen);
      while (at < items.length) add(container, next);
      return container;
    };
    if (tag === 'array') return fill<unknown[]>([], (array, next) => array.push(next()));
    if (tag === 'set') return fill(new Set(), (set, next) => set.add(next()));
    if (tag === 'map') return fill(new Map(), (map, next) => map.set(next(), next()));
    // Assigning would not do for a key named __proto__.
    const plain = { writable: true, enumerable: true, configurable: true };
    const empty = tag === 'sparse' ? Array(length) : tag === 'object' ? {} : (Object.create(null) as object);
    return fill<object>(empty, (object, next) =>
      Object.defineProperty(object, next() as string, { ...plain, value: next() }),
    );
  }

  return {
    encode(state, copyConstants = false) {
      copying = copyConstants;
      return JSON.stringify(pack(state, new Map(), 'state'));
    },
    decode: (text) => unpack(JSON.parse(text), []),
  };
}
