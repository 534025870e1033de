const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
/** A brace, or a string, which is a key if a single value follows it. */
const TOKEN = new RegExp(String.raw`[{}]|(${STRING})(?:(\s*:\s*)(${STRING}|-?\d[\d.eE+-]*))?`, 'g');

/**
 * A request's body, or GraphQL variables, with `replace` applied to the text of each string or number that has a key.
 * The name of a nested one starts with a dot, since `project.key` is not the credential that a lone `key` may be.
 * It works on JSON text, which is also a form that a body can be given in.
 */
export function replaceInBody(body: unknown, replace: (name: string, value: string) => string): unknown {
  if (body === undefined) return undefined;
  let depth = 0;
  const replaced = (typeof body === 'string' ? body : JSON.stringify(body)).replaceAll(
    TOKEN,
    (token, key: string, colon: string, json?: string) => {
      depth += token === '{' ? 1 : token === '}' ? -1 : 0;
      if (json === undefined) return token;
      const value = json.startsWith('"') ? json.slice(1, -1) : json;
      const shown = replace((depth > 1 ? '.' : '') + key.slice(1, -1), value);
      return shown === value ? token : `${key}${colon}"${shown}"`;
    },
  );
  return typeof body === 'string' ? replaced : JSON.parse(replaced);
}

export function namedValuesIn(body: unknown): [name: string, value: string][] {
  const found: [string, string][] = [];
  replaceInBody(body, (name, value) => {
    found.push([name, value]);
    return value;
  });
  return found;
}
