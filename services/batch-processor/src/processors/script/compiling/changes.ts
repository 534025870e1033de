import ts from 'typescript';
import { isWrapper } from './mentions';

const MUTATING_METHOD =
  /^(add|clear|copyWithin|delete|fill|next|pop|push|reverse|set([A-Z]\w+)?|shift|sort|splice|unshift)$/;
const MUTATING_FUNCTION = /^(Object\.(assign|definePropert(y|ies))|Reflect\.(set|deleteProperty|defineProperty))$/;

/** The variables and members that the node assigns or deletes. */
export function assignedBy(node: ts.Node): ts.Node[] {
  const { FirstAssignment, LastAssignment, PlusPlusToken, MinusMinusToken } = ts.SyntaxKind;
  if (ts.isBinaryExpression(node)) {
    const { kind } = node.operatorToken;
    return kind >= FirstAssignment && kind <= LastAssignment ? targetsIn(node.left) : [];
  }
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) {
    return node.operator === PlusPlusToken || node.operator === MinusMinusToken ? targetsIn(node.operand) : [];
  }
  if (ts.isDeleteExpression(node)) return targetsIn(node.expression);
  return ts.isForOfStatement(node) || ts.isForInStatement(node) ? targetsIn(node.initializer) : [];
}

/** The objects that the node has a built-in function change. */
export function mutatedBy(node: ts.Node, checker: ts.TypeChecker): ts.Node[] {
  if (!ts.isCallExpression(node) || !ts.isPropertyAccessExpression(node.expression)) return [];
  if (MUTATING_FUNCTION.test(node.expression.getText())) return node.arguments.slice(0, 1);
  if (!MUTATING_METHOD.test(node.expression.name.text)) return [];
  // The script's own `add` may well be a pure function.
  const isBuiltIn = checker.getResolvedSignature(node)?.declaration?.getSourceFile().isDeclarationFile ?? true;
  return isBuiltIn ? [node.expression.expression] : [];
}

/** The target itself, or each one in a destructuring pattern. */
function targetsIn(target: ts.Node): ts.Node[] {
  if (isWrapper(target) || ts.isSpreadElement(target) || ts.isSpreadAssignment(target))
    return targetsIn(target.expression);
  if (ts.isArrayLiteralExpression(target)) return target.elements.flatMap(targetsIn);
  if (ts.isObjectLiteralExpression(target)) return target.properties.flatMap(targetsIn);
  if (ts.isPropertyAssignment(target)) return targetsIn(target.initializer);
  return [ts.isShorthandPropertyAssignment(target) ? target.name : target];
}
