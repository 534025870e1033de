import ts from 'typescript';
import type { ScriptProblem } from '#contracts/script';
import { fold, isNearMiss } from '#rows/names';
import { HOOKS, isHook } from '../hooks';
import { misplacedCalls } from './misplaced-calls';
import { problemAt, problemWith } from './positions';
import { declarationOf } from './syntax';

/** The declarations of the main file's hooks, and whatever would keep one from being called as its author expects. */
export function exportedHooks(checker: ts.TypeChecker, main: ts.SourceFile) {
  const hooks: ts.Declaration[] = [];
  const problems: ScriptProblem[] = [];
  const module = checker.getSymbolAtLocation(main);
  const exported = module ? checker.getExportsOfModule(module) : [];
  const missing = HOOKS.filter((hook) => !exported.some(({ name }) => name === hook));

  for (const symbol of exported) {
    const { name } = symbol;
    const declaration = declarationOf(checker, symbol);
    if (!declaration) continue;
    const complain = (message: string) =>
      problems.push(problemWith(ts.getNameOfDeclaration(declaration) ?? declaration, message));
    const [signature] = checker.getTypeOfSymbol(symbol).getCallSignatures();
    if (!isHook(name)) {
      const meant = signature && missing.find((hook) => fold(hook) === fold(name) || isNearMiss(hook, name));
      if (meant) complain(`"${name}" is not a hook. Did you mean "${meant}"?`);
      continue;
    }
    hooks.push(declaration);
    if (signature) problems.push(...misplacedCalls(checker, name, signature));
    if (!signature) complain(`The hook "${name}" must be a function.`);
    else if (signature.getReturnType().getSymbol()?.name === 'Generator') {
      complain(`The hook "${name}" must be a plain function, not a generator.`);
    } else if (name === 'train' && signature.getReturnType().flags & (ts.TypeFlags.Object | ts.TypeFlags.Number)) {
      complain('"train" is called for each row. Gather in ctx.state, and return the model from "endTraining".');
    }
  }

  for (const { name } of main.statements.filter(ts.isFunctionDeclaration)) {
    const forgotten = name && missing.some((hook) => hook === name.text) && !isUsed(main, name);
    if (forgotten) problems.push(problemWith(name, `Export "${name.text}", or it is never called.`));
  }
  if (hooks.length === 0 && problems.length === 0) {
    problems.push(problemAt(main, 0, 1, `The script exports no hook. The hooks are: ${HOOKS.join(', ')}.`));
  }
  return { hooks, problems };
}

/** A helper of the script's own may happen to have a hook's name. */
function isUsed(node: ts.Node, name: ts.Identifier): boolean {
  if (ts.isIdentifier(node))
    return node !== name && node.text === name.text && !ts.isPropertyAccessExpression(node.parent);
  return ts.forEachChild(node, (child) => isUsed(child, name)) ?? false;
}
