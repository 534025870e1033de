/** The JSON of a routed row. @throws TypeError for what JSON would silently lose. */
export type RowJson = (routed: unknown) => string;

export function rowJson(): RowJson {
  const { stringify } = JSON;
  let routing = false;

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

  return (routed) => {
    routing = true;
    try {
      const text = stringify(routed) as string | undefined;
      if (text?.[0] !== '{') throw new TypeError('ctx.route takes an object of fields.');
      return text;
    } finally {
      routing = false;
    }
  };
}
