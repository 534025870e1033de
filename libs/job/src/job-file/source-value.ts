import { isAlias, isMap, isNode, isScalar, isSeq, type Pair } from 'yaml';
import type { InvalidError } from '#platform/errors';
import type { JobDocument } from './job-document';

const MERGE_KEY = '<<';

export interface Entry {
  key: string;
  value: SourceValue;
}

/** A value in a job file, with aliases and merge keys seen through, that can say where it stands. */
export class SourceValue {
  private readonly node: unknown;

  constructor(
    private readonly source: JobDocument,
    node: unknown,
    /** Such as `output.fields[2]`. Empty for the job itself. */
    readonly path: string,
    /** Of its key if it has one, since a block starts on the line after that. */
    private readonly offset: number,
  ) {
    this.node = isAlias(node) ? source.resolve(node) : node;
  }

  get line(): number {
    return this.source.lineAt(this.offset);
  }

  /** `blank` is a key with nothing after it, and `null` is the word. */
  get kind(): 'map' | 'list' | 'scalar' | 'null' | 'blank' {
    const { node } = this;
    if (isMap(node)) return 'map';
    if (isSeq(node)) return 'list';
    if (!isScalar(node) || (node.source === '' && !node.type?.startsWith('QUOTE'))) return 'blank';
    return node.value === null ? 'null' : 'scalar';
  }

  /** What YAML makes of a scalar, where `text` is what was written. */
  get scalar(): unknown {
    return isScalar(this.node) ? this.node.value : undefined;
  }

  /** `complaint` is worded to follow the value's path. */
  invalid(complaint: string): InvalidError {
    return this.error(`${this.path} ${complaint}`);
  }

  error(message: string): InvalidError {
    return this.source.error(this.offset, message);
  }

  /** A scalar as it was written, so that 01234 and 1.10 keep their zeros. */
  text(expected = 'text'): string {
    this.refuseTemplate();
    if (this.kind === 'blank') {
      throw this.invalid('has no value. Give one, in quotes if it is empty or starts with #, | or >, or remove it.');
    }
    if (this.kind === 'null') throw this.invalid('is null. Give a value, in quotes if it is that word, or remove it.');
    if (!isScalar(this.node)) throw this.mustBe(expected);
    return this.node.source ?? '';
  }

  items(): SourceValue[] {
    if (this.kind === 'blank') return [];
    if (!isSeq(this.node)) throw this.mustBe('a list, such as [a, b]');
    return this.node.items.map((item, i) => this.child(item, `${this.path}[${i}]`, item));
  }

  /** `identify` gives one name to the spellings of a key. A key of the map's own overrides a merged one. */
  entries(expected = 'a map', identify = (key: string) => key): Entry[] {
    if (this.kind === 'blank') return [];
    if (!isMap(this.node)) throw this.mustBe(expected);

    const entries = new Map<string, Entry>();
    for (const pair of this.node.items.filter((item) => !isMerge(item))) {
      const key = this.child(pair.key, `a key of ${this.path || 'the job'}`, pair.key).text();
      const value = this.child(pair.value, this.path ? `${this.path}.${key}` : key, pair.key);
      const earlier = entries.get(identify(key));
      if (earlier) throw value.invalid(`is given twice, here and on line ${earlier.value.line}.`);
      entries.set(identify(key), { key, value });
    }
    for (const entry of this.mergedMaps(this.node.items).flatMap((map) => map.entries(expected, identify))) {
      if (!entries.has(identify(entry.key))) entries.set(identify(entry.key), entry);
    }
    return [...entries.values()];
  }

  /** To YAML, an unquoted `{name}` is a map whose one key has no value. */
  refuseTemplate(): void {
    const [pair, another] = isMap(this.node) && this.node.flow ? this.node.items : [];
    if (pair && !another && pair.value === null && isScalar(pair.key)) {
      throw this.invalid(`is read as a map. To make it a template, quote it: "{${pair.key.source}}".`);
    }
  }

  mustBe(expected: string): InvalidError {
    const found = isScalar(this.node) ? JSON.stringify(this.node.source) : `a ${this.kind}`;
    return this.invalid(`must be ${expected}, not ${found}.`);
  }

  private mergedMaps(pairs: Pair[]): SourceValue[] {
    return pairs
      .filter(isMerge)
      .map(({ key, value }) => this.child(value, this.path, key))
      .flatMap((merged) => (merged.kind === 'list' ? merged.items() : merged));
  }

  private child(node: unknown, path: string, start: unknown): SourceValue {
    return new SourceValue(this.source, node, path, (isNode(start) ? start.range?.[0] : undefined) ?? this.offset);
  }
}

function isMerge({ key }: Pair): boolean {
  return isScalar(key) && key.type === 'PLAIN' && key.source === MERGE_KEY;
}
