import ts from 'typescript';
import type { ScriptProblem } from '#contracts/script';
import { problemWith } from './positions';
import { declarationOf, descendants } from './syntax';

const MUTATING_METHOD =
  /^(add|clear|copyWithin|delete|fill|pop|push|reverse|set([A-Z]\w+)?|shift|sort|splice|unshift)$/;
const MUTATING_FUNCTION = /^(Object\.(assign|definePropert(y|ies))|Reflect\.(set|deleteProperty))$/;

/**
 * Finds where the hooks, or functions that they can reach, change something that outlives them. Code that runs only
 * while a module loads may build whatever it likes. A change through an alias escapes this, and is stopped in the
 * sandbox, which freezes module-level values.
 */
export function moduleStateProblems(checker: ts.TypeChecker, hooks: ts.Declaration[]): ScriptProblem[] {
  const problems: ScriptProblem[] = [];
  const reached = new Set<ts.Node>(hooks);
  const moduleLevel = (name: ts.Identifier): ts.Declaration | undefined => {
    const symbol = ts.isShorthandPropertyAssignment(name.parent)
      ? checker.getShorthandAssignmentValueSymbol(name.parent)
      : checker.getSymbolAtLocation(name);
    const declaration = declarationOf(checker, symbol);
    return declaration && isModuleLevel(declaration) ? declaration : undefined;
  };

  for (const declaration of reached) {
    for (const node of descendants(declaration)) {
      const used = ts.isIdentifier(node) && moduleLevel(node);
      if (used && !used.getSourceFile().isDeclarationFile) reached.add(used);
      if (!ts.findAncestor(node, ts.isFunctionLike)) continue;
      const name = changedBy(node, checker)
        .flatMap(namesBehind)
        .find((name) => name.text === 'globalThis' || moduleLevel(name));
      if (!name) continue;
      const message = `"${name.text}" is declared outside the hooks, so a restart would undo this change. Keep it in ctx.state.`;
      problems.push(problemWith(name, message));
    }
  }
  return problems;
}

function isModuleLevel(declaration: ts.Declaration): boolean {
  if (ts.isFunctionDeclaration(declaration) || ts.isClassDeclaration(declaration)) {
    return ts.isSourceFile(declaration.parent);
  }
  const isVariable = ts.isVariableDeclaration(declaration) || ts.isBindingElement(declaration);
  return isVariable && !ts.findAncestor(declaration, ts.isFunctionLike);
}

/** The expressions whose value the node changes. */
function changedBy(node: ts.Node, checker: ts.TypeChecker): ts.Node[] {
  const { FirstAssignment, LastAssignment, PlusPlusToken, MinusMinusToken } = ts.SyntaxKind;
  if (ts.isBinaryExpression(node)) {
    return node.operatorToken.kind >= FirstAssignment && node.operatorToken.kind <= LastAssignment ? [node.left] : [];
  }
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) {
    return node.operator === PlusPlusToken || node.operator === MinusMinusToken ? [node.operand] : [];
  }
  if (ts.isDeleteExpression(node)) return [node.expression];
  if (ts.isForOfStatement(node) || ts.isForInStatement(node)) return [node.initializer];
  if (!ts.isCallExpression(node) || !ts.isPropertyAccessExpression(node.expression)) return [];
  if (MUTATING_FUNCTION.test(node.expression.getText())) return node.arguments.slice(0, 1);
  if (!MUTATING_METHOD.test(node.expression.name.text)) return [];
  // The script's own `add` may well be a pure function.
  const isBuiltIn = checker.getResolvedSignature(node)?.declaration?.getSourceFile().isDeclarationFile ?? true;
  return isBuiltIn ? [node.expression.expression] : [];
}

/** The names in `a.b[c]` through which it reaches its target, or those of every target in a destructuring pattern. */
function namesBehind(target: ts.Node): ts.Identifier[] {
  if (ts.isIdentifier(target)) return [target];
  if (ts.isPropertyAccessExpression(target)) return [...namesBehind(target.expression), ...namesBehind(target.name)];
  const isWrapper =
    ts.isParenthesizedExpression(target) || ts.isNonNullExpression(target) || ts.isAssertionExpression(target);
  if (isWrapper || ts.isElementAccessExpression(target)) return namesBehind(target.expression);
  // In `[...list].sort()` a literal is a fresh value, not a pattern.
  if (ts.isPropertyAccessExpression(target.parent) || ts.isCallExpression(target.parent)) return [];
  if (ts.isArrayLiteralExpression(target)) return target.elements.flatMap(namesBehind);
  if (ts.isObjectLiteralExpression(target)) return target.properties.flatMap(namesBehind);
  if (ts.isPropertyAssignment(target)) return namesBehind(target.initializer);
  return ts.isShorthandPropertyAssignment(target) ? [target.name] : [];
}
