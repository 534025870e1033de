import {
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  Scalar,
  visit,
  type YAMLMap,
} from 'yaml';

/** The way to a setting, by keys and by places in `nodes`. */
export type Path = readonly string[];

/** Every scalar stays the text that was written, so 007 keeps its zeros. The server decides what each one means. */
const AS_WRITTEN = { schema: 'failsafe', merge: true, uniqueKeys: false } as const;
const STYLE = { lineWidth: 0, flowCollectionPadding: false };
const LEADING_KEYS = ['name', 'input', 'grpc', 'http', 'script'];
/** Maps that say something just by being there. */
const MEANT_WHEN_EMPTY = /^(grpc|http|script|batch|\w+\.tls|routes\.[^.]+|script\.recordTypes\.[^.]+)$/;

/** The text of a job file, read and changed one setting at a time. A change keeps its comments and other settings. */
export class JobText {
  private readonly lines = new LineCounter();
  private readonly document;
  /** Undefined unless the text is a well-formed map, or empty. */
  private readonly content: object | undefined;

  constructor(readonly text: string) {
    this.document = parseDocument(text, { ...AS_WRITTEN, lineCounter: this.lines });
    this.content = contentOf(this.document);
  }

  get isEditable(): boolean {
    return this.content !== undefined;
  }

  get(path: Path): unknown {
    return this.spelled(path).reduce(childOf, this.content);
  }

  has(path: Path): boolean {
    return this.get(path) !== undefined;
  }

  string(path: Path): string {
    const value = this.get(path);
    return typeof value === 'string' ? value : '';
  }

  list(path: Path): string[] {
    const value = this.get(path);
    return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
  }

  keys(path: Path): string[] {
    return keysOf(this.get(path));
  }

  /** A value as YAML of its own, or undefined if there is none. */
  yaml(path: Path): string | undefined {
    const node = this.document.getIn(this.spelled(path), true);
    if (!isNode(node) || !this.isEditable) return undefined;
    const part = parseDocument('', AS_WRITTEN);
    part.contents = node.clone() as never;
    visit(part, { Alias: (_, alias) => alias.resolve(this.document)?.clone() as never });
    return part.toString({ ...STYLE, verifyAliasOrder: false }).trimEnd();
  }

  /** The line of a setting's key, counted from 1. */
  lineOf(path: Path): number | undefined {
    const keys = this.spelled(path);
    const parent = this.document.getIn(keys.slice(0, -1), true);
    const key = isMap(parent) && parent.items.find((pair) => String(pair.key) === keys.at(-1))?.key;
    return isScalar(key) ? this.lines.linePos(key.range![0]).line : undefined;
  }

  /** Undefined removes the setting, and the maps around it that then say nothing. */
  with(path: Path, value: unknown): JobText {
    if (!this.isEditable || (value === undefined && !this.has(path))) return this;
    const keys = this.spelled(path);
    const document = this.document.clone();
    if (!isMap(document.contents)) document.contents = document.createNode({}) as never;

    const maps = [document.contents as YAMLMap];
    for (const [depth, key] of keys.slice(0, -1).entries()) {
      const parent = maps.at(-1)!;
      const shared = this.get(keys.slice(0, depth + 1));
      // A map that an alias or a merge brings in is copied, so that its other users do not change.
      const isList = key === 'nodes' && Array.isArray(shared);
      if (isList ? !isSeq(parent.get(key)) : !isMap(parent.get(key)))
        put(parent, key, document.createNode(isList || keysOf(shared).length > 0 ? shared : {}), depth);
      maps.push(parent.get(key) as YAMLMap);
    }

    if (value !== undefined) put(maps.at(-1)!, keys.at(-1)!, nodeOf(value, document), keys.length - 1);
    else {
      for (let depth = keys.length - 1; depth >= 0; depth--) {
        maps[depth]!.delete(keys[depth]);
        if (maps[depth]!.items.length > 0 || MEANT_WHEN_EMPTY.test(path.slice(0, depth).join('.'))) break;
      }
    }
    return new JobText(document.toString({ ...STYLE, verifyAliasOrder: false }));
  }

  /** The path as the text spells it, since maxFailures may be max_failures and a header may have capitals. */
  private spelled(path: Path): Path {
    const plain = (key: string) => key.replaceAll('_', '').toLowerCase();
    let value: unknown = this.content;
    return path.map((wanted, depth) => {
      const keys = keysOf(value);
      const isOwnName = OWN_NAMES.has(path[depth - 1] ?? '') || keys.includes(wanted);
      const key = (!isOwnName && keys.find((each) => plain(each) === plain(wanted))) || wanted;
      value = childOf(value, key);
      return key;
    });
  }
}

/** Maps whose keys are names that the user chose, in which every letter counts. */
const OWN_NAMES = new Set(['mapping', 'types', 'routes', 'recordTypes', 'fields', 'files']);

/** YAML or JSON as a value for `with` that keeps its quotes and numbers. Undefined unless it is a map or a list. */
export function structureOf(yaml: string): unknown {
  const { contents, errors } = parseDocument(yaml, AS_WRITTEN);
  return errors.length === 0 && isCollection(contents) ? contents : undefined;
}

function contentOf(document: ReturnType<typeof parseDocument>): object | undefined {
  if (document.errors.length > 0) return undefined;
  try {
    const content: unknown = document.toJS() || {};
    return typeof content === 'object' && !Array.isArray(content) ? content! : undefined;
  } catch {
    // An alias has no anchor yet. The server says so, with its line.
    return undefined;
  }
}

function keysOf(value: unknown): string[] {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? Object.keys(value) : [];
}

function childOf(value: unknown, key: string): unknown {
  if (Array.isArray(value)) return value[Number(key)];
  return keysOf(value).includes(key) ? (value as Record<string, unknown>)[key] : undefined;
}

function nodeOf(value: unknown, document: ReturnType<typeof parseDocument>): unknown {
  const node = document.createNode(value, { aliasDuplicateObjects: false });
  if (isNode(value)) return node;
  visit(node, {
    Scalar(_, scalar) {
      // Without quotes, these would be read as no value.
      if (/^(null|~|\s*)$/i.test(String(scalar.value))) scalar.type = Scalar.QUOTE_DOUBLE;
    },
    Seq: (_, list) => void (list.flow = true),
  });
  return node;
}

function put(map: YAMLMap, key: string, node: unknown, depth: number): void {
  const old = map.get(key, true);
  if (isNode(old) && isNode(node)) Object.assign(node, { comment: old.comment, anchor: old.anchor });
  // An empty map is written as {}, which should not make it one line for good.
  if (map.items.length === 0) map.flow = false;
  map.set(key, node);
  const rank = depth === 0 && !old ? LEADING_KEYS.indexOf(key) : -1;
  if (rank < 0) return;
  const after = map.items.findLastIndex((pair) => LEADING_KEYS.slice(0, rank).includes(String(pair.key)));
  map.items.splice(after + 1, 0, map.items.pop()!);
}
