import ts from 'typescript';
import { declarationAt, descendants, isBuiltIn } from './syntax';

/** The built-in functions that are done with a callback by the time they return. */
const CALLS_AT_ONCE =
  /\b(every|filter|find\w*|flatMap|forEach|from|map|parse|reduce(Right)?|replace(All)?|some|sort|stringify|toSorted)$/;

export type Call = ts.CallExpression | ts.NewExpression;

/** Where a script's functions and variables are used, across its files. */
export class Mentions {
  private readonly ofDeclarations = new Map<ts.Node, ts.Node[]>();
  private readonly ofMembers = new Map<string, ts.PropertyAccessExpression[]>();

  constructor(
    private readonly checker: ts.TypeChecker,
    files: ts.SourceFile[],
  ) {
    for (const node of files.flatMap((file) => descendants(file))) {
      if (ts.isPropertyAccessExpression(node)) add(this.ofMembers, node.name.text, node);
      if (!ts.isIdentifier(node) || !isRead(node)) continue;
      const declaration = declarationAt(checker, node);
      const isMember = ts.isPropertyAccessExpression(node.parent) && node.parent.name === node;
      if (declaration) add(this.ofDeclarations, declaration, isMember ? node.parent : node);
    }
  }

  /** The expressions that may stand for what is declared. */
  of(declaration: ts.Node): ts.Node[] {
    const certain = this.ofDeclarations.get(declaration) ?? [];
    if (!isMember(declaration)) return certain;
    // A member can also be reached through an interface, a base class, or no type at all.
    const owner = this.checker.getTypeAtLocation(declaration.parent);
    const possible = (this.ofMembers.get(declaration.name.getText()) ?? []).filter(({ expression, name }) => {
      const named = declarationAt(this.checker, name);
      if (named && ts.isObjectLiteralElement(named)) return false;
      return this.checker.isTypeAssignableTo(owner, this.checker.getTypeAtLocation(expression));
    });
    return [...new Set([...certain, ...possible])];
  }

  /** The calls of a function by its name. */
  callsOf(code: ts.Node): Call[] {
    const holder = holderOf(code);
    return (holder ? this.of(holder) : [code]).flatMap((mention) => {
      const call = callAround(mention);
      return call?.expression === outermost(mention) ? call : [];
    });
  }

  /** The parameter that takes an argument, if the function is the script's own. */
  parameterFor(call: Call, argument: ts.Node): ts.ParameterDeclaration | undefined {
    const callee = this.checker.getResolvedSignature(call)?.declaration;
    if (!callee || !('body' in callee) || !callee.body) return undefined;
    const parameter = callee.parameters[call.arguments?.indexOf(argument as ts.Expression) ?? -1];
    return parameter && ts.isIdentifier(parameter.name) && !parameter.dotDotDotToken ? parameter : undefined;
  }

  callsBackAtOnce({ expression }: Call): boolean {
    return CALLS_AT_ONCE.test(expression.getText()) && isBuiltIn(this.checker, expression);
  }
}

/** The declaration under whose name a function, or a mention of one, can be used. */
export function holderOf(value: ts.Node): ts.Node | undefined {
  if (ts.isConstructorDeclaration(value) || ts.isPropertyDeclaration(value)) return holderOf(value.parent);
  if (ts.isFunctionDeclaration(value) || ts.isClassDeclaration(value) || isMember(value)) return value;
  const { parent } = outermost(value);
  return isMember(parent) || (ts.isVariableDeclaration(parent) && ts.isIdentifier(parent.name)) ? parent : undefined;
}

/** The call that has the value as its function or as an argument. */
export function callAround(value: ts.Node): Call | undefined {
  const { parent } = outermost(value);
  return ts.isCallExpression(parent) || ts.isNewExpression(parent) ? parent : undefined;
}

export function isMember(node: ts.Node): node is ts.NamedDeclaration & { name: ts.PropertyName } {
  return (ts.isClassElement(node) || ts.isObjectLiteralElement(node)) && node.name !== undefined;
}

/** The value with the parentheses and assertions around it. */
export function outermost(value: ts.Node): ts.Node {
  return isWrapper(value.parent) ? outermost(value.parent) : value;
}

export function isWrapper(
  node: ts.Node,
): node is ts.ParenthesizedExpression | ts.NonNullExpression | ts.AssertionExpression | ts.SatisfiesExpression {
  return [
    ts.isParenthesizedExpression,
    ts.isNonNullExpression,
    ts.isAssertionExpression,
    ts.isSatisfiesExpression,
  ].some((is) => is(node));
}

/** Whether a name stands for its value, and is not being declared, imported, exported or used as a type. */
function isRead(name: ts.Identifier): boolean {
  const { parent } = name;
  if (ts.isPropertyAccessExpression(parent) || ts.isShorthandPropertyAssignment(parent)) return true;
  if ('name' in parent && parent.name === name) return false;
  return !ts.isImportOrExportSpecifier(parent) && !ts.isTypeReferenceNode(parent) && !ts.isTypeQueryNode(parent);
}

function add<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
