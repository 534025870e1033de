/** The methods of `ctx` that the host answers. See `answerGuest`. */
export function hostHelpers(askHost: (request: string) => string) {
  const { parse, stringify } = JSON;

  function ask(...request: unknown[]): never {
    const { value, error } = parse(askHost(stringify(request))) as { value: never; error?: string };
    if (error) throw new RangeError(error);
    return value;
  }

  return {
    hash: (text: unknown, algorithm = 'sha256') => ask('hash', String(text), algorithm),
    formatDate: (time: unknown, pattern: string, zone = 'UTC') => ask('formatDate', time, pattern, zone),
    parseDate: (text: unknown, pattern: string, zone = 'UTC') =>
      new Date(ask('parseDate', String(text), pattern, zone)),
  };
}
