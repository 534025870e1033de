import type { Variable_Type } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { InvalidError } from '#platform/errors';
import { MASK } from '#platform/jobs/credentials';
import type { Cell } from '#platform/rows/cell';
import { badField, checkUpFront } from '../mapping/bad-value';
import type { Column } from '../mapping/columns';
import { isBlank, SURVEYED_AS, typedJson } from '../mapping/json-types';
import type { Scope } from '../mapping/scope';
import { outranked, type Source } from '../mapping/source';
import type { Rows } from '../targets/protocol';
import { JsonTree } from './json-tree';
import { type Readers, ValueError } from '#platform/values/readers';

interface Leaf {
  field: string;
  source: Source;
  type: Variable_Type;
  readers: Readers;
}

type Write = (leaf: Leaf, cells: readonly Cell[]) => string | undefined;

// "customer.id" is a path, but "Cust. No." and "v1.2" are names.
const DOTTED_PATH = /^[\p{L}_][\p{L}\d_]*(\.[\p{L}_][\p{L}\d_]*)+$/u;

/**
 * A request's JSON body: the columns under their own names, except that `mapping` moves those it uses, and then
 * `parameters`. It is written as text, so that no number passes through a double. A batch is an array of
 * such objects, either bare or at `batch.field`, where `parameters` go around it.
 */
export class JsonBody {
  readonly mapping: FieldSource[] = [];
  readonly warnings: string[] = [];
  private readonly row = new JsonTree<Leaf>();
  private readonly envelope = new JsonTree<Leaf | 'items'>();
  /** Where a batch's array lies. Empty if it is the whole body, or there is none. */
  private readonly list: string;
  /** Set where `mapping` names the array itself, whose items are then single values. */
  private readonly bareItem: Leaf | undefined;
  private readonly sources = new Map<string, Source>();
  private readonly types: ReadonlyMap<string, Variable_Type>;

  constructor(private readonly scope: Scope) {
    const { job } = scope;
    this.types = this.declaredTypes();
    this.list = job.batch?.field ?? '';
    if (this.list) this.envelope.insert(this.list.split('.'), 'items');

    const mapped = new Map(Object.entries(job.mapping).map(([field, text]) => [field, scope.mapped(field, text)]));
    const bare = this.list ? mapped.get(this.list) : undefined;
    if (bare && mapped.size > 1) {
      throw new InvalidError(`mapping.${this.list} makes each item a single value, which has no fields to map.`);
    }
    if (bare) this.bareItem = this.leaf(this.list, bare);
    else this.addColumns(mapped);
    for (const name of Object.keys(job.parameters)) this.addParameter(name);
  }

  /** @throws RowError */
  json(rows: Rows): string {
    return this.write(rows, leafJson);
  }

  describe(rows: Rows): string {
    return this.write(rows, (leaf, cells) =>
      leaf.source.isCredential(leaf.field) ? `"${MASK}"` : leafJson(leaf, cells),
    );
  }

  private write(rows: Rows, write: Write): string {
    const { bareItem } = this;
    let cells: readonly Cell[] = [];
    const ofRow = (leaf: Leaf): string | undefined => write(leaf, cells);
    const items = [];
    for (cells of rows) items.push(bareItem ? (ofRow(bareItem) ?? 'null') : (this.row.write(ofRow) ?? '{}'));
    if (!this.scope.job.batch) return items[0]!;

    const array = `[${items.join(',')}]`;
    return this.envelope.write((leaf) => (leaf === 'items' ? array : write(leaf, []))) ?? array;
  }

  private declaredTypes(): Map<string, Variable_Type> {
    const { job, input, columns } = this.scope;
    return new Map(
      Object.entries(input.types).map(([name, type]) => {
        const isField = Object.hasOwn(job.mapping, name) || Object.hasOwn(job.parameters, name);
        const known = isField ? name : columns.find(name, 'input.types')?.name;
        if (known !== undefined) return [known, type];
        throw new InvalidError(
          `input.types: "${name}" is not a column, a mapped field or a parameter. The columns are: ${columns.list}.`,
        );
      }),
    );
  }

  private addColumns(mapped: ReadonlyMap<string, Source | undefined>): void {
    const { columns } = this.scope;
    const moved = new Set<Column>();
    for (const [field, source] of mapped) {
      const leftOut = source ? undefined : columns.find(field, `mapping.${field}`);
      if (leftOut) moved.add(leftOut);
      for (const piece of source?.pieces ?? []) if ('column' in piece) moved.add(piece.column);
    }

    for (const column of columns.all) {
      if (moved.has(column) || mapped.has(column.name)) continue;
      const path = DOTTED_PATH.test(column.name) ? column.name.split('.') : [column.name];
      this.add(this.row, path, this.leaf(column.name, this.scope.column(column)));
    }
    for (const [field, source] of mapped) {
      if (source) this.add(this.row, (this.inItem(field) ?? field).split('.'), this.leaf(field, source));
    }
  }

  private addParameter(name: string): void {
    const source = this.scope.parameter(name);
    const field = this.list ? this.inItem(name) : name;
    if (field === undefined) return this.add(this.envelope, name.split('.'), this.leaf(name, source));
    if (this.bareItem) throw new InvalidError(`parameters.${name}: each item is a single value, and has no fields.`);
    const rival = this.sources.get(field);
    if (rival) this.warnings.push(outranked(name, field, rival));
    else this.add(this.row, field.split('.'), this.leaf(name, source));
  }

  /** The field of an item, for a name that has the array in front. */
  private inItem(name: string): string | undefined {
    return this.list && name.startsWith(`${this.list}.`) ? name.slice(this.list.length + 1) : undefined;
  }

  private leaf(field: string, source: Source): Leaf {
    const type = this.types.get(field) ?? (source.column && this.types.get(source.column.name)) ?? 'UNSPECIFIED';
    const leaf = { field, source, type, readers: this.scope.readers(source, SURVEYED_AS[type]) };
    if (source.isStatic) checkUpFront(() => leafJson(leaf, []));
    this.mapping.push({ field, source: source.description });
    return leaf;
  }

  private add(tree: Pick<JsonTree<Leaf>, 'insert'>, path: readonly string[], leaf: Leaf): void {
    if (tree === this.row) this.sources.set(path.join('.'), leaf.source);
    if (tree.insert(path, leaf)) return;
    throw new InvalidError(
      `${leaf.source.description} cannot fill ${leaf.field} in the JSON body, where another field is in its way. ` +
        'Move one of them with mapping, or leave a column out with mapping: {COLUMN: ""}.',
    );
  }
}

function leafJson({ field, source, type, readers }: Leaf, cells: readonly Cell[]): string | undefined {
  const cell = source.read(cells);
  if (type !== 'UNSPECIFIED' && type !== 'STRING' && isBlank(cell)) return undefined;
  try {
    return typedJson(cell, type, readers);
  } catch (error) {
    throw error instanceof ValueError ? badField(field, source, error.message) : error;
  }
}
