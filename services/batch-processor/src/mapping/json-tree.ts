/** JSON with its keys in order and its numbers as written. Anything but an object or a list is its own JSON text. */
export type JsonTree = string | JsonTree[] | Map<string, JsonTree>;

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s,:{}[\]]+/g;

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** The text must be valid JSON. */
export function parseJsonTree(text: string): JsonTree {
  const tokens = text.matchAll(TOKEN);
  const next = (): string => tokens.next().value![0];

  function treeAt(start: string): JsonTree {
    if (start === '[') {
      const items = [];
      for (let token; (token = next()) !== ']';) items.push(treeAt(token));
      return items;
    }
    if (start !== '{') return start;
    const members = new Map<string, JsonTree>();
    for (let key; (key = next()) !== '}';) members.set(JSON.parse(key) as string, treeAt(next()));
    return members;
  }
  return treeAt(next());
}

/** The text of a tree that is a JSON string. */
export function stringIn(tree: JsonTree | undefined): string | undefined {
  return typeof tree === 'string' && tree.startsWith('"') ? (JSON.parse(tree) as string) : undefined;
}
