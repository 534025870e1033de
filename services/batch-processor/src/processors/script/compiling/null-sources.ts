import ts from 'typescript';
import type { NullSources } from '#contracts/batch_processor';
import { writtenNull } from '../passed-blanks';
import { ColumnReads, conditionsOf, isAssignment, isConsume } from './column-reads';
import { descendants } from './syntax';

/** Works out which blanks of the input a script may route as null. See `restoreBlanks`. */
export class NullTracing {
  readonly sources: NullSources;
  /** The nulls that are written into a call of `ctx.route`, each with the text that stands for it. */
  private readonly marks = new Map<ts.Node, string>();

  constructor(checker: ts.TypeChecker, files: ts.SourceFile[]) {
    const nodes = files.flatMap((file) => descendants(file));
    const reads = new ColumnReads(checker, nodes);
    const keys = new Map<string, { names: string[] }>();
    for (const [key, values] of valuesByKey(nodes)) {
      const names = values && reads.of(values.flatMap(causesOfNull));
      if (names) keys.set(key, { names });
    }
    // A script that calls `consume` itself may give it a context of its own, which would see the texts.
    const isOnlyHook = nodes.filter((node) => ts.isIdentifier(node) && node.text === 'consume').length === 1;
    for (const property of isOnlyHook ? nodes.filter(ts.isPropertyAssignment) : []) {
      const { name, initializer, parent } = property;
      for (const written of reads.isRouteArgument(parent) ? outcomesOf(initializer).filter(isNull) : []) {
        // A null with no condition of its own may be the other branch of a statement that copies a column.
        const ofKey = 'text' in name ? keys.get(name.text)?.names : undefined;
        const names = written === initializer ? ofKey : reads.of(conditionsOf(written, initializer));
        if (!names) continue;
        this.marks.set(written, writtenNull(this.marks.size));
        keys.set(this.marks.get(written)!, { names });
      }
    }
    const [consume, another] = nodes.filter(isConsume);
    const names = consume && !another && consume.parameters.every(isPlain) ? reads.of([consume]) : undefined;
    this.sources = { keys: Object.fromEntries(keys), read: names && { names } };
  }

  /** Puts each of those texts in the place of its null. It must be the first to transform the script. */
  readonly markNulls: ts.TransformerFactory<ts.SourceFile> = (context) => {
    const visit = (node: ts.Node): ts.Node => {
      const mark = this.marks.get(node);
      return mark ? context.factory.createStringLiteral(mark) : ts.visitEachChild(node, visit, context);
    };
    return (file) => ts.visitEachChild(file, visit, context);
  };
}

/** The values that the script gives to each key. Undefined where it may also give it one in some other way. */
function valuesByKey(nodes: ts.Node[]): Map<string, ts.Expression[] | undefined> {
  const values = new Map<string, ts.Expression[] | undefined>();
  const add = (key: string, value?: ts.Expression): void => {
    const earlier = values.has(key) ? values.get(key) : [];
    if (value) earlier?.push(value);
    values.set(key, value && earlier);
  };
  for (const node of nodes) {
    if (!ts.isIdentifier(node) && !ts.isStringLiteralLike(node)) continue;
    const { parent, text } = node;
    const isMember =
      (ts.isPropertyAccessExpression(parent) && parent.name === node) ||
      (ts.isElementAccessExpression(parent) && ts.isStringLiteralLike(node));
    if (ts.isPropertyAssignment(parent) && parent.name === node) add(text, parent.initializer);
    else if (ts.isShorthandPropertyAssignment(parent)) add(text, node);
    else if (isMember && isAssignment(parent.parent) && parent.parent.left === parent) add(text, parent.parent.right);
    else if (ts.isClassElement(parent) || ts.isParameterPropertyDeclaration(parent, parent.parent)) add(text);
    // Any other text may become a computed key.
    else if (!isMember && ts.isStringLiteralLike(node)) add(text);
  }
  return values;
}

/** The parts of the script that can make this value null. */
function causesOfNull(value: ts.Expression): ts.Node[] {
  const outcomes = outcomesOf(value).filter((it) => !ts.isLiteralExpression(it) && it.getText() !== 'undefined');
  // What decides on an assignment also decides whether an earlier null stays.
  const around = isAssignment(value.parent) ? conditionsOf(value.parent) : [];
  return [...around, ...outcomes.flatMap((it) => [it, ...conditionsOf(it, value)])];
}

/** The expressions that may end up as this one's value, apart from those that then cannot be null. */
function outcomesOf(value: ts.Expression): ts.Expression[] {
  if (ts.isParenthesizedExpression(value)) return outcomesOf(value.expression);
  if (ts.isConditionalExpression(value)) return [value.whenTrue, value.whenFalse].flatMap(outcomesOf);
  const fallsBack = [ts.SyntaxKind.QuestionQuestionToken, ts.SyntaxKind.BarBarToken];
  return ts.isBinaryExpression(value) && fallsBack.includes(value.operatorToken.kind)
    ? outcomesOf(value.right)
    : [value];
}

function isNull({ kind }: ts.Node): boolean {
  return kind === ts.SyntaxKind.NullKeyword;
}

function isPlain({ name, dotDotDotToken }: ts.ParameterDeclaration): boolean {
  return ts.isIdentifier(name) && !dotDotDotToken;
}
