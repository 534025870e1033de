import ts from 'typescript';

const MUTATING_METHOD =
  /^(add|clear|copyWithin|delete|fill|pop|push|reverse|set([A-Z]\w+)?|shift|sort|splice|unshift)$/;
const MUTATING_FUNCTION = /^(Object\.(assign|definePropert(y|ies))|Reflect\.(set|deleteProperty))$/;

/** The expressions whose value the node changes. */
export function changedBy(node: ts.Node, checker: ts.TypeChecker): ts.Node[] {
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
export function namesBehind(target: ts.Node): ts.MemberName[] {
  if (ts.isMemberName(target)) return [target];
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
