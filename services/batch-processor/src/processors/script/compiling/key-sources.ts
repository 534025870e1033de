import ts from 'typescript';
import { declarationAt, descendants } from './syntax';

/**
 * See `Binding.key_sources`. A key is listed only if the script mentions it in no other way than `key: row.column`
 * and `key: null`, since anything else could give it another value.
 */
export function keySources(checker: ts.TypeChecker, files: ts.SourceFile[]): Record<string, string> {
  const sources = new Map<string, Set<string | undefined>>();
  for (const node of files.flatMap((file) => descendants(file))) {
    if ((!ts.isIdentifier(node) && !ts.isStringLiteralLike(node)) || ts.isPropertySignature(node.parent)) continue;
    const { parent, text } = node;
    const isKey = ts.isPropertyAssignment(parent) && parent.name === node;
    sources.set(text, (sources.get(text) ?? new Set()).add(isKey ? sourceOf(checker, parent.initializer) : undefined));
  }
  return Object.fromEntries(
    [...sources].flatMap(([key, found]) => {
      const columns = [...found].filter(Boolean);
      return found.has(undefined) || columns.length > 1 ? [] : [[key, columns[0] ?? '']];
    }),
  );
}

/** "" for null, and the column for a cell of the row that `consume` is given. */
function sourceOf(checker: ts.TypeChecker, value: ts.Expression): string | undefined {
  if (value.kind === ts.SyntaxKind.NullKeyword) return '';
  if (!ts.isPropertyAccessExpression(value) && !ts.isElementAccessExpression(value)) return undefined;
  const row = declarationAt(checker, value.expression);
  if (!row || !ts.isParameter(row) || row.parent.parameters[0] !== row) return undefined;
  if (ts.getNameOfDeclaration(row.parent)?.getText() !== 'consume') return undefined;
  if (ts.isPropertyAccessExpression(value)) return value.name.text;
  return ts.isStringLiteralLike(value.argumentExpression) ? value.argumentExpression.text : undefined;
}
