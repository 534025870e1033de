import ts from 'typescript';
import type { ScriptProblem } from '#contracts/script';
import { changedBy, namesBehind } from './changes';
import { problemWith } from './positions';
import { declarationOf, descendants } from './syntax';

/**
 * Finds where the hooks, or functions that they can reach, change something that outlives them. Code that runs only
 * while a module loads may build whatever it likes. A change through an alias escapes this, and is stopped in the
 * sandbox, which freezes module-level values.
 */
export function moduleStateProblems(checker: ts.TypeChecker, hooks: ts.Declaration[]): ScriptProblem[] {
  const problems: ScriptProblem[] = [];
  const reached = new Set<ts.Node>(hooks);
  const moduleLevel = (name: ts.MemberName): ts.Declaration | undefined => {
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
  if (ts.isPropertyDeclaration(declaration)) {
    const isStatic = ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Static;
    return Boolean(isStatic) && !ts.findAncestor(declaration, ts.isFunctionLike);
  }
  const isVariable = ts.isVariableDeclaration(declaration) || ts.isBindingElement(declaration);
  return isVariable && !ts.findAncestor(declaration, ts.isFunctionLike);
}
