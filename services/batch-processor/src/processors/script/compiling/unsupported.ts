import ts from 'typescript';
import type { ScriptProblem } from '#contracts/script';
import { problemWith } from './positions';
import { descendants, isBuiltIn } from './syntax';

const NO_WAITING = 'A script has nothing to wait for, and what a promise does later would be lost.';
const NO_LOCALES = 'A script has no locales. Use ctx.formatDate for dates, toFixed for numbers, and < to compare.';

/** Finds what the types allow and the sandbox would silently get wrong. */
export function unsupportedProblems(checker: ts.TypeChecker, file: ts.SourceFile): ScriptProblem[] {
  const isGlobal = (node: ts.Node, name: string) =>
    ts.isIdentifier(node) && node.text === name && isBuiltIn(checker, node) && !isColumn(node);

  return descendants(file).flatMap((node) => {
    if (isAsynchronous(node) || isGlobal(node, 'Promise')) {
      return problemWith(node, `"${node.getFirstToken()?.getText() ?? node.getText()}" cannot be used. ${NO_WAITING}`);
    }
    if (isGlobal(node, 'Intl')) return problemWith(node, `"Intl" cannot be used. ${NO_LOCALES}`);
    const method = methodGivenLocale(node);
    if (!method || !isBuiltIn(checker, method)) return [];
    return problemWith(method, `"${method.text}" would ignore its locale and options. ${NO_LOCALES}`);
  });
}

/** Whether the name is only a field of something else, as in `row.Promise`. */
function isColumn({ parent }: ts.Node): boolean {
  return ts.isPropertyAccessExpression(parent) && !/^(Promise|Intl|globalThis)$/.test(parent.expression.getText());
}

function isAsynchronous(node: ts.Node): boolean {
  const { AsyncKeyword, AwaitKeyword, AwaitExpression, ImportKeyword } = ts.SyntaxKind;
  return [AsyncKeyword, AwaitKeyword, AwaitExpression, ImportKeyword].includes(node.kind);
}

function methodGivenLocale(node: ts.Node): ts.MemberName | undefined {
  if (!ts.isCallExpression(node) || !ts.isPropertyAccessExpression(node.expression)) return undefined;
  const { name } = node.expression;
  if (name.text === 'localeCompare') return node.arguments.length > 1 ? name : undefined;
  return name.text.startsWith('toLocale') && node.arguments.length > 0 ? name : undefined;
}
