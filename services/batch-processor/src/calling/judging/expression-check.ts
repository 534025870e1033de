import { type Expression, type MemberExpression, parse } from 'acorn';
import { full } from 'acorn-walk';
import { InvalidError, messageOf } from '#platform/errors';
import { listed } from '#rows/names';

export const PARAMETERS = ['reply', 'status', 'headers', 'row'];

/** What an expression can name. */
export interface Vocabulary {
  globals: readonly string[];
  columns: readonly string[];
  /** Undefined where only the replies themselves can tell. */
  replyFields: readonly string[] | undefined;
}

/**
 * A misspelled name would make an expression fail after its call, or never hold, so that failed rows succeed.
 * `where` is its job key. @throws InvalidError
 */
export function checkExpression(source: string, where: string, vocabulary: Vocabulary): void {
  const declared = new Set<string>();
  const names: string[] = [];
  const members: MemberExpression[] = [];
  const refuse = (problem: string | undefined): void => {
    if (problem) throw new InvalidError(`${where}: ${problem}`);
  };

  full(parseExpression(source, where), (node, _, role) => {
    if (node.type === 'Identifier' && role === 'VariablePattern') declared.add(node.name);
    else if (node.type === 'Identifier') names.push(node.name);
    else if (node.type === 'MemberExpression') members.push(node);
    else if (node.type === 'AssignmentExpression' && node.operator === '=') refuse('= assigns. To compare, write ===.');
  });

  const unknown = names.find((name) => ![...PARAMETERS, ...declared, ...vocabulary.globals].includes(name));
  refuse(unknown && `"${unknown}" is not one of ${listed(PARAMETERS)}. Write reply.${unknown}, or quote a text.`);
  for (const member of members) {
    const { object } = member;
    const key = keyOf(member);
    if (object.type === 'Identifier' && !declared.has(object.name) && key !== undefined && !(key in {})) {
      refuse(problemWithKey(object.name, key, vocabulary));
    }
  }
}

function parseExpression(source: string, where: string): Expression {
  let statements;
  try {
    statements = parse(`(${source}\n)`, { ecmaVersion: 2023, sourceType: 'module' }).body;
  } catch (cause) {
    const problem = messageOf(cause).replace(/ \(\d+:\d+\)$/, '');
    throw new InvalidError(`${where}: ${source} is not a JavaScript expression: ${problem}.`, { cause });
  }
  const [first] = statements;
  if (statements.length === 1 && first?.type === 'ExpressionStatement' && !first.expression.type.includes('Function')) {
    return first.expression;
  }
  throw new InvalidError(`${where} must be one expression, such as reply.state === "DECLINED", and not a function.`);
}

function keyOf({ computed, property }: MemberExpression): string | undefined {
  if (!computed) return property.type === 'Identifier' ? property.name : undefined;
  return property.type === 'Literal' && typeof property.value === 'string' ? property.value : undefined;
}

function problemWithKey(parameter: string, key: string, { columns, replyFields }: Vocabulary): string | undefined {
  if (parameter === 'row' && !columns.includes(key)) {
    return `the row has no column "${key}". The columns are: ${listed(columns)}.`;
  }
  if (parameter === 'reply' && replyFields && !replyFields.includes(key)) {
    return `the reply has no field "${key}". Its fields are: ${listed(replyFields)}.`;
  }
  if (parameter === 'headers' && key !== key.toLowerCase()) {
    return `the names of headers are in lower case. Write headers["${key.toLowerCase()}"].`;
  }
  return undefined;
}
