import ts from 'typescript';
import { declarationAt, descendants, isBuiltIn } from './syntax';

interface Pattern {
  /** Whether it has the g or y flag, and so remembers where its last match ended. */
  moves: boolean;
  /** Its key, if it stands in an object. */
  key: string | undefined;
}

/** The `pattern.test` or `pattern.exec` that the node calls. */
export function matchIn(checker: ts.TypeChecker, node: ts.Node): ts.PropertyAccessExpression | undefined {
  if (!ts.isCallExpression(node) || !ts.isPropertyAccessExpression(node.expression)) return undefined;
  const { name } = node.expression;
  return /^(test|exec)$/.test(name.text) && isBuiltIn(checker, name) ? node.expression : undefined;
}

/** Whether a match moves a pattern that `holder` has. `path` is every name through which the match reaches it. */
export function movesPattern(
  checker: ts.TypeChecker,
  match: ts.PropertyAccessExpression,
  holder: ts.Node,
  path: ts.Node[],
): boolean {
  const all = patternsIn(checker, holder, new Set());
  const named = all.filter(({ key }) => path.some((name) => name.getText() === key));
  const moves = (named.length > 0 ? named : all).map((it) => it.moves);
  // A doubt about `test` is left to the sandbox, which stops it for just the patterns that move.
  return moves.includes(true) && (match.name.text === 'exec' || !moves.includes(false));
}

/** Each pattern that goes into the value of a name. */
function patternsIn(checker: ts.TypeChecker, name: ts.Node, seen: Set<ts.Node>): Pattern[] {
  const declaration = declarationAt(checker, name);
  if (!declaration || declaration.getSourceFile().isDeclarationFile || seen.has(declaration)) return [];
  seen.add(declaration);
  return descendants(declaration).flatMap((node) => {
    if (isSpent(node)) return [];
    if (ts.isIdentifier(node)) return patternsIn(checker, node, seen);
    const flags = flagsOf(checker, node);
    const key = ts.isPropertyAssignment(node.parent) ? node.parent.name.getText() : undefined;
    return flags === undefined ? [] : { moves: /[gy]/.test(flags), key };
  });
}

/** Undefined unless the node makes a pattern. */
function flagsOf(checker: ts.TypeChecker, node: ts.Node): string | undefined {
  if (ts.isRegularExpressionLiteral(node)) return node.text.slice(node.text.lastIndexOf('/') + 1);
  if (!(ts.isNewExpression(node) || ts.isCallExpression(node)) || node.expression.getText() !== 'RegExp')
    return undefined;
  const flags = node.arguments?.[1] && checker.getTypeAtLocation(node.arguments[1]);
  return flags?.isStringLiteral() ? flags.value : '';
}

/** A pattern that is only read, as in `text.replace(/ /g, '')`, goes no further. */
function isSpent({ parent }: ts.Node): boolean {
  if (ts.isPropertyAccessExpression(parent)) return parent.name.text === 'source';
  return ts.isCallExpression(parent) && /\.(match(All)?|replace(All)?|search|split)$/.test(parent.expression.getText());
}
