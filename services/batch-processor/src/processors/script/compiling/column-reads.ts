import ts from 'typescript';
import { declarationAt, descendants } from './syntax';

/** Finds the columns that a part of a script is computed from, through its variables and functions. */
export class ColumnReads {
  /** For each variable, the assignments and method calls that may change it. */
  private readonly changes = new Map<ts.Declaration | undefined, ts.Expression[]>();

  constructor(
    private readonly checker: ts.TypeChecker,
    nodes: ts.Node[],
  ) {
    for (const node of nodes) {
      if (!isAssignment(node) && !ts.isCallExpression(node)) continue;
      const changed = ts.isCallExpression(node) ? receiverOf(node) : node.left;
      for (const name of changed ? rootsOf(changed) : []) {
        const variable = declarationAt(checker, name);
        const changes = this.changes.get(variable) ?? [];
        changes.push(node);
        this.changes.set(variable, changes);
      }
    }
  }

  /** Undefined if they may read any column, as when the whole row is passed to a function. */
  of(parts: ts.Node[]): string[] | undefined {
    const columns = new Set<string>();
    const pending = new Set(parts.flatMap((part) => descendants(part)));
    for (const node of pending) {
      const declaration = ts.isIdentifier(node) && declarationAt(this.checker, node);
      if (!declaration || declaration.getSourceFile().isDeclarationFile || isNameOf(declaration, node)) continue;
      if (hookParameter(declaration) === 0) {
        if (this.isRouted(node)) continue;
        const named = columnsNamedAt(node);
        if (!named) return undefined;
        for (const column of named) columns.add(column);
      } else if (hookParameter(declaration) === 1) {
        if (!ts.isPropertyAccessExpression(node.parent)) return undefined;
        if (node.parent.name.text === 'state' && !parts.some(ts.isFunctionLike)) return undefined;
      } else if (ts.isParameter(rootOf(declaration))) {
        // Its arguments are known only if the function was reached through its call.
        if (!pending.has(rootOf(declaration))) return undefined;
      } else if (ts.isBindingElement(declaration) && this.isFromRow(declaration)) {
        columns.add(nameOf(declaration)!);
        for (const it of declaration.initializer ? descendants(declaration.initializer) : []) pending.add(it);
        for (const it of this.changesOf(declaration)) pending.add(it);
      } else if (!ts.isPropertyAccessExpression(node.parent) || node.parent.name !== node) {
        const root = rootOf(declaration);
        const statement = ts.isVariableDeclaration(root) ? root.parent.parent : root;
        const origin = ts.isForOfStatement(statement) || ts.isForInStatement(statement) ? statement.expression : root;
        for (const it of [...descendants(origin), ...this.changesOf(declaration)]) pending.add(it);
      }
    }
    return [...columns];
  }

  /** Whether this is the first argument of `ctx.route` in `consume`. */
  isRouteArgument(node: ts.Node): boolean {
    const call = node.parent;
    if (!ts.isCallExpression(call) || call.arguments[0] !== node) return false;
    const callee = call.expression;
    if (!ts.isPropertyAccessExpression(callee) || callee.name.text !== 'route') return false;
    return hookParameter(declarationAt(this.checker, callee.expression)) === 1;
  }

  /** A row that goes straight to `ctx.route` keeps its names, and nothing is computed from it. */
  private isRouted(row: ts.Node): boolean {
    return this.isRouteArgument(ts.isSpreadAssignment(row.parent) ? row.parent.parent : row);
  }

  private isFromRow(element: ts.BindingElement): boolean {
    const { initializer } = element.parent.parent;
    return Boolean(nameOf(element) && initializer && hookParameter(declarationAt(this.checker, initializer)) === 0);
  }

  private changesOf(variable: ts.Declaration): ts.Node[] {
    const changes = this.changes.get(variable) ?? [];
    return changes.flatMap((it) => [it, ...conditionsOf(it)]).flatMap((it) => descendants(it));
  }
}

export function isAssignment(node: ts.Node): node is ts.BinaryExpression {
  const kind = ts.isBinaryExpression(node) ? node.operatorToken.kind : ts.SyntaxKind.Unknown;
  return kind >= ts.SyntaxKind.FirstAssignment && kind <= ts.SyntaxKind.LastAssignment;
}

/** The expressions around a node that decide whether it is run. */
export function conditionsOf(node: ts.Node, within?: ts.Node): ts.Node[] {
  const { parent } = node;
  if (node === within || ts.isSourceFile(node)) return [];
  const outer = conditionsOf(parent, within);
  if (ts.isConditionalExpression(parent)) return [parent.condition, ...outer];
  if (ts.isIfStatement(parent) || ts.isSwitchStatement(parent)) return [parent.expression, ...outer];
  return ts.isBinaryExpression(parent) && parent.right === node ? [parent.left, ...outer] : outer;
}

/** The place of a parameter of `consume`: 0 for the row, and 1 for the context. */
function hookParameter(declaration: ts.Declaration | undefined): number | undefined {
  if (!declaration || !ts.isParameter(declaration) || !isConsume(declaration.parent)) return undefined;
  return declaration.parent.parameters.indexOf(declaration);
}

export function isConsume(node: ts.Node): node is ts.SignatureDeclaration {
  return ts.isFunctionLike(node) && ts.getNameOfDeclaration(node)?.getText() === 'consume';
}

/** The columns that a mention of the row reads, as in `row.a`, `row['a']` or `const { a } = row`. */
function columnsNamedAt(row: ts.Node): string[] | undefined {
  const { parent } = row;
  if (ts.isPropertyAccessExpression(parent)) return [parent.name.text];
  if (ts.isElementAccessExpression(parent)) {
    return ts.isStringLiteralLike(parent.argumentExpression) ? [parent.argumentExpression.text] : undefined;
  }
  if (!ts.isVariableDeclaration(parent) || !ts.isObjectBindingPattern(parent.name)) return undefined;
  const names = parent.name.elements.map(nameOf);
  return names.every((name) => name !== undefined) ? names : undefined;
}

function nameOf({ dotDotDotToken, name, propertyName = name as ts.Identifier }: ts.BindingElement): string | undefined {
  return !dotDotDotToken && 'text' in propertyName ? propertyName.text : undefined;
}

function isNameOf(declaration: ts.Declaration, node: ts.Node): boolean {
  return ts.getNameOfDeclaration(declaration) === node;
}

function rootOf(declaration: ts.Declaration): ts.Declaration {
  return ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
}

function receiverOf({ expression }: ts.CallExpression): ts.Expression | undefined {
  return ts.isPropertyAccessExpression(expression) ? expression.expression : undefined;
}

/** The variables that change if this does: `a` for `a.b[c]`, and both for `[a, b]`. */
function rootsOf(target: ts.Expression): ts.Node[] {
  const isMember = ts.isPropertyAccessExpression(target) || ts.isElementAccessExpression(target);
  if (isMember) return rootsOf(target.expression);
  return ts.isCallExpression(target) ? [] : descendants(target).filter(ts.isIdentifier);
}
