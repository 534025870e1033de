import type { Variable_Type } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { InvalidError } from '#platform/errors';
import { MASK } from '#platform/jobs/credentials';
import type { Cell } from '#platform/rows/cell';
import { badField, checkUpFront } from '../mapping/bad-value';
import type { Column } from '../mapping/columns';
import { isBlank, SURVEYED_AS, typedJson } from '../mapping/json-types';
import type { Scope } from '../mapping/scope';
import type { Source } from '../mapping/source';
import { type Readers, ValueError } from '#platform/values/readers';

interface Leaf {
  field: string;
  source: Source;
  type: Variable_Type;
  readers: Readers;
}

/** An object of the body. Its keys are kept as JSON text, ready to be written. */
type Branch = Map<string, Branch | Leaf>;

// "customer.id" is a path, but "Cust. No." and "v1.2" are names.
const DOTTED_PATH = /^[\p{L}_][\p{L}\d_]*(\.[\p{L}_][\p{L}\d_]*)+$/u;

/**
 * A request's JSON body: the columns under their own names, except that `mapping` moves those it uses, and then
 * `parameters`. It is written as text, so that no number passes through a double.
 */
export class JsonBody {
  readonly mapping: FieldSource[] = [];
  readonly warnings: string[] = [];
  private readonly root: Branch = new Map();
  private readonly leaves = new Map<string, Leaf>();
  private readonly types: ReadonlyMap<string, Variable_Type>;

  constructor(private readonly scope: Scope) {
    const { job, columns } = scope;
    this.types = this.declaredTypes();
    const mapped = new Map(Object.entries(job.mapping).map(([field, text]) => [field, scope.mapped(field, text)]));
    const moved = new Set<Column>();
    for (const [field, source] of mapped) {
      const leftOut = source ? undefined : columns.find(field, `mapping.${field}`);
      if (leftOut) moved.add(leftOut);
      for (const piece of source?.pieces ?? []) if ('column' in piece) moved.add(piece.column);
    }

    for (const column of columns.all) {
      if (moved.has(column) || mapped.has(column.name)) continue;
      this.add(DOTTED_PATH.test(column.name) ? column.name.split('.') : [column.name], scope.column(column));
    }
    for (const [field, source] of mapped) if (source) this.add(field.split('.'), source);
    for (const name of Object.keys(job.parameters)) this.addParameter(name);
  }

  /** @throws RowError */
  json(cells: readonly Cell[]): string {
    return objectJson(this.root, (leaf) => leafJson(leaf, cells)) ?? '{}';
  }

  describe(cells: readonly Cell[]): string {
    const shown = (leaf: Leaf) => (leaf.source.isCredential(leaf.field) ? `"${MASK}"` : leafJson(leaf, cells));
    return objectJson(this.root, shown) ?? '{}';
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

  private addParameter(name: string): void {
    const source = this.scope.parameter(name);
    const rival = this.leaves.get(name)?.source;
    if (!rival) return this.add(name.split('.'), source);
    this.warnings.push(
      `parameters.${name} is not sent, since ${rival.description} fills that field. ` +
        `To send it, set mapping: {${name}: ""}.`,
    );
  }

  private add(path: readonly string[], source: Source): void {
    const field = path.join('.');
    const type = this.types.get(field) ?? (source.column && this.types.get(source.column.name)) ?? 'UNSPECIFIED';
    const leaf = { field, source, type, readers: this.scope.readers(source, SURVEYED_AS[type]) };
    if (!insert(this.root, path, leaf)) {
      throw new InvalidError(
        `${source.description} cannot fill ${field} in the JSON body, where another field is in its way. ` +
          'Move one of them with mapping, or leave a column out with mapping: {COLUMN: ""}.',
      );
    }
    if (source.isStatic) checkUpFront(() => leafJson(leaf, []));
    this.leaves.set(field, leaf);
    this.mapping.push({ field, source: source.description });
  }
}

/** False if the place is taken. */
function insert(branch: Branch, [step, ...rest]: readonly string[], leaf: Leaf): boolean {
  const key = JSON.stringify(step);
  const present = branch.get(key);
  if (present) return rest.length > 0 && present instanceof Map && insert(present, rest, leaf);
  const child: Branch | Leaf = rest.length > 0 ? new Map() : leaf;
  branch.set(key, child);
  return child instanceof Map ? insert(child, rest, leaf) : true;
}

/** Undefined if none of its fields has a value. */
function objectJson(branch: Branch, jsonOf: (leaf: Leaf) => string | undefined): string | undefined {
  let members = '';
  for (const [key, node] of branch) {
    const json = node instanceof Map ? objectJson(node, jsonOf) : jsonOf(node);
    if (json !== undefined) members += `${members && ','}${key}:${json}`;
  }
  return members ? `{${members}}` : undefined;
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
