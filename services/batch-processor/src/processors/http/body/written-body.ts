import type { Variable_Type } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { MASK, namesCredential } from '#job/jobs/credentials';
import { isJsonText } from '#job/jobs/json-strings';
import { parseTemplate } from '#job/templates/template';
import { typeOfValue } from '#job/workflows/variable-values';
import { fieldName, fieldPath } from '../../../mapping/field-path';
import { isJson, type JsonTree, parseJsonTree, stringIn } from '../../../mapping/json-tree';
import type { ReplyPath } from '../../../targets/reply-path';
import { type BodyFields, shapeOf } from './body-fields';
import { BatchItems, Collection, Constant, type Shape } from './shape';

/**
 * The shape of `http.body`, or of GraphQL variables: a value whose strings are templates. With `batch` it is the whole
 * request, and the one item of its list stands for each row.
 *
 * @param where its job key.
 */
export function writtenBody(fields: BodyFields, written: unknown, where: string): Shape {
  const { batch } = fields.scope.job;
  const json = typeof written === 'string' ? written : JSON.stringify(written);
  const body = new WrittenBody(fields, where);
  const isStructure = typeof written !== 'string' || (isJsonText(json) && isJson(json));
  if (!isStructure && !batch) return body.wholeTemplate(json);
  const tree = parseJsonTree(isStructure ? json : JSON.stringify(json));
  return batch ? body.around(tree, [], batch.field ? fieldPath(batch.field) : []) : body.shape(tree, []);
}

class WrittenBody {
  constructor(
    private readonly fields: BodyFields,
    private readonly where: string,
  ) {}

  /** A body that is one template: a column, or JSON with a placeholder outside quotes. */
  wholeTemplate(template: string): Shape {
    if (!isJsonText(template)) return this.template(template, [], false);
    return this.fields.of(this.where, this.fields.scope.template(template, this.where), 'VARIANT');
  }

  shape(tree: JsonTree, path: ReplyPath, isShared = false): Shape {
    return shapeOf(tree, path, (token, place) => {
      const template = stringIn(token);
      return template === undefined ? constant(token, place) : this.template(template, place, isShared);
    });
  }

  /** The part of a batch's body at `path`, from which `rest` leads to the list. */
  around(tree: JsonTree, path: ReplyPath, [next, ...rest]: ReplyPath): Shape {
    if (next === undefined) {
      if (!Array.isArray(tree) || tree.length !== 1) throw this.noList();
      return new BatchItems(this.shape(tree[0]!, [...path, 0]));
    }
    const members = typeof tree === 'string' ? [] : [...tree.entries()];
    if (!members.some(([step]) => step === next)) throw this.noList();
    const shape = Collection.around([next], path);
    for (const [step, member] of members) {
      const place = [...path, step];
      shape.add(step, step === next ? this.around(member, place, rest) : this.shape(member, place, true));
    }
    return shape;
  }

  private template(template: string, path: ReplyPath, isShared: boolean): Shape {
    const { scope } = this.fields;
    const where = fieldName([this.where, ...path]);
    const field = fieldName(path);
    const source = isShared ? scope.callTemplate(template, where) : scope.template(template, where);
    if (source.column) return this.fields.of(field, scope.column(source.column));

    const [only, another] = parseTemplate(template);
    const name = only && !another && 'name' in only ? only.name : undefined;
    if (name !== undefined && scope.job.variables[name]?.isNull) return new Constant('null');
    const isLiteral = source.isCredential(field) && source.pieces.every((piece) => 'text' in piece);
    return this.fields.of(field, isLiteral ? source.describedAs('a credential') : source, this.typeOf(name));
  }

  /** The type of a variable or a parameter that stands alone. A date stays as it was written. */
  private typeOf(name: string | undefined): Variable_Type | undefined {
    const { variables } = this.fields.scope.job;
    if (name === undefined || !Object.hasOwn(variables, name)) return this.fields.typeOf(name);
    const variable = variables[name]!;
    const type = typeOfValue(variable);
    return type === 'DATE_TIME' || (type === 'VARIANT' && !isJson(variable.value)) ? 'STRING' : type;
  }

  private noList(): InvalidError {
    const field = this.fields.scope.job.batch?.field;
    const place = field
      ? `have a list at ${field}, which batch.field names,`
      : 'be a list, or have one at batch.field,';
    return new InvalidError(
      `With batch, ${this.where} must ${place} with one item that stands for each row, such as [{ id: '{id}' }].`,
    );
  }
}

function constant(json: string, path: ReplyPath): Shape {
  if (!/\d/.test(json) || !namesCredential(fieldName(path))) return new Constant(json);
  return { write: (_, { masked }) => (masked ? `"${MASK}"` : json), placeholder: () => json };
}
