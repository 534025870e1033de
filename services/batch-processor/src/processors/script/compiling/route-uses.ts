import ts from 'typescript';
import { API_FILE } from './program';
import { descendants } from './syntax';

export interface RouteUse {
  /** "" for the main output, and undefined where only running the script can tell. */
  route: string | undefined;
  node: ts.Node;
}

/** Every route that a call of `ctx.route` in the file can name. */
export function routeUses(checker: ts.TypeChecker, file: ts.SourceFile): RouteUse[] {
  return descendants(file)
    .filter(ts.isCallExpression)
    .filter((call) => callsRoute(checker, call))
    .flatMap((call): RouteUse[] => {
      const node = call.arguments[1];
      if (!node) return [{ route: '', node: call }];
      const type = checker.getTypeAtLocation(node);
      const choices = type.isUnion() ? type.types : [type];
      return choices.map((choice) => ({ route: choice.isStringLiteral() ? choice.value : undefined, node }));
    });
}

function callsRoute(checker: ts.TypeChecker, call: ts.CallExpression): boolean {
  const declaration = checker.getResolvedSignature(call)?.declaration;
  // Where `ctx` has no type, the name is all there is to go by.
  if (!declaration) return /(^|\.)route$/.test(call.expression.getText());
  const name = ts.getNameOfDeclaration(declaration);
  return declaration.getSourceFile().fileName === API_FILE && name?.getText(declaration.getSourceFile()) === 'route';
}
