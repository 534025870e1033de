import type { Variable_Type } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { InvalidError } from '#platform/errors';
import { checkUpFront } from '../../../mapping/bad-value';
import { fieldName } from '../../../mapping/field-path';
import { type JsonSpelling, MARK } from '../../../mapping/json-spelling';
import { type JsonTree, parseJsonTree, stringIn } from '../../../mapping/json-tree';
import type { ReplyPath } from '../../../targets/reply-path';
import type { Scope } from '../../../mapping/scope';
import type { Source } from '../../../mapping/source';
import type { Piece } from '../../../mapping/piece';
import { BodyValue, type ValueType } from './body-value';
import { Collection, Constant, type Shape } from './shape';

/** Makes the shapes that sources fill, with the types that the job declares, and lists them for the report. */
export class BodyFields {
  readonly mapping: FieldSource[] = [];
  readonly warnings: string[] = [];
  private readonly types: ReadonlyMap<string, Variable_Type>;

  constructor(readonly scope: Scope) {
    this.types = declaredTypes(scope);
  }

  /** The type in `input.types` of a column, a mapped field or a parameter. */
  typeOf(name: string | undefined): Variable_Type | undefined {
    return name === undefined ? undefined : this.types.get(name);
  }

  of(field: string, source: Source, type = this.typeOf(source.column?.name) ?? 'UNSPECIFIED'): Shape {
    this.mapping.push({ field: field || 'body', source: source.description });
    if (type !== 'VARIANT' || source.column) return this.value(field, source, type);
    const json = source.asJson(field);
    // A key that a cell fills has no place in a shape, and a secret is hidden along with all that is around it.
    const isFixed = json.spelling && !json.isStatic && !json.holdsSecret && !hasOpenKeys(json.spelling);
    return isFixed ? this.spelled(field, json, json.spelling) : this.value(field, json, type);
  }

  /** The members of a template that spells JSON are values of their own, so that a blank one is left out alone. */
  private spelled(field: string, whole: Source, { skeleton, slots }: JsonSpelling): Shape {
    return shapeOf(parseJsonTree(skeleton), [field], (token, path) => {
      const parts = stringIn(token)?.split(MARK) ?? [];
      if (parts.length < 2) return new Constant(token);
      const pieces = parts.flatMap((text, at): Piece | [] => (at % 2 ? whole.pieces[+text]! : text ? { text } : []));
      const source = whole.part(pieces);
      const type = slots[+parts[1]!] === 'quoted' ? 'STRING' : (this.typeOf(source.column?.name) ?? 'BARE');
      return this.value(fieldName(path), source, type);
    });
  }

  private value(field: string, source: Source, type: ValueType): Shape {
    const value = new BodyValue(this.scope, field, source, type);
    if (source.isStatic)
      checkUpFront(() => value.write([], { rows: [], masked: false, blanks: this.scope.job.blanks }));
    return value;
  }
}

/** The shape of a JSON value at this path, in which `leaf` decides on all that is not an object or a list. */
export function shapeOf(tree: JsonTree, path: ReplyPath, leaf: (token: string, path: ReplyPath) => Shape): Shape {
  if (typeof tree === 'string') return leaf(tree, path);
  const shape = new Collection(Array.isArray(tree) ? 'list' : 'object', path);
  const members = [...tree.entries()];
  for (const [step, member] of members) shape.add(step, shapeOf(member, [...path, step], leaf));
  return members.length > 0 ? shape : new Constant(shape.placeholder());
}

function hasOpenKeys({ skeleton }: JsonSpelling): boolean {
  const search = (tree: JsonTree): boolean =>
    typeof tree !== 'string' && [...tree.entries()].some(([step, member]) => MARK.test(`${step}`) || search(member));
  return search(parseJsonTree(skeleton));
}

function declaredTypes({ job, input, columns }: Scope): Map<string, Variable_Type> {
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
