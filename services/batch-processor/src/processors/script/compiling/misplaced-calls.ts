import ts from 'typescript';
import type { ScriptProblem } from '#contracts/script';
import { HOOKS_OF_METHOD, type Hook } from '../hooks';
import { problemWith } from './positions';
import { descendants } from './syntax';

const allowedIn = new Map<string, Hook[]>(Object.entries(HOOKS_OF_METHOD));

/** Finds where a hook itself uses a method of `ctx` that is not for it. The sandbox stops one that a helper calls. */
export function misplacedCalls(checker: ts.TypeChecker, hook: Hook, signature: ts.Signature): ScriptProblem[] {
  const ctx = signature.parameters[hook === 'consume' || hook === 'train' ? 1 : 0]?.valueDeclaration;
  if (!ctx) return [];
  return descendants(ctx.parent)
    .filter(ts.isPropertyAccessExpression)
    .flatMap(({ expression, name }) => {
      const allowed = allowedIn.get(name.text);
      if (!allowed || allowed.includes(hook)) return [];
      if (checker.getSymbolAtLocation(expression)?.valueDeclaration !== ctx) return [];
      return problemWith(name, `ctx.${name.text} works in ${allowed.join(', ')}, not in ${hook}.`);
    });
}
