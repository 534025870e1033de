import ts from 'typescript';
import { ROUTE_NEW_ROW } from '../hooks';

/**
 * `ctx.route` has to copy a row, which the script may go on to change. Nobody else holds an object literal, so
 * `x.route({…})` becomes a call that spares the copy if `x` is the context, and is the same as before if it is not.
 */
export const markNewRows: ts.TransformerFactory<ts.SourceFile> = (context) => {
  const { factory } = context;
  const visit = (original: ts.Node): ts.Node => {
    const node = ts.visitEachChild(original, visit, context);
    if (!ts.isCallExpression(node) || ts.isOptionalChain(node)) return node;
    const {
      expression: callee,
      arguments: [row, ...others],
    } = node;
    if (!row || others.length > 0 || !isPlainLiteral(row)) return node;
    if (!ts.isPropertyAccessExpression(callee) || callee.name.text !== 'route') return node;
    if (!ts.isIdentifier(callee.expression)) return node;
    return factory.updateCallExpression(node, factory.createIdentifier(ROUTE_NEW_ROW), [], [callee.expression, row]);
  };
  return (file) => ts.visitEachChild(file, visit, context);
};

/** A literal that sets its prototype is not plain, because it may inherit a `toJSON`. */
function isPlainLiteral(node: ts.Expression): boolean {
  const isPrototype = ({ name }: ts.ObjectLiteralElement) => name && 'text' in name && name.text === '__proto__';
  return ts.isObjectLiteralExpression(node) && !node.properties.some(isPrototype);
}
