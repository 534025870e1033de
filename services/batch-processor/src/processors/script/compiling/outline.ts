import ts from 'typescript';
import type { OutlineEntry, OutlineEntry_Kind } from '#contracts/script';
import { positionOf } from './positions';
import { definedName, namesOf, variablesOf } from './syntax';

/** What a file declares at its top level. */
export function outlineOf(file: ts.SourceFile, hooks: ts.Declaration[]): OutlineEntry[] {
  return file.statements.flatMap(declaredNames).map((name) => ({
    kind: hooks.some((hook) => hook === name.parent) ? 'HOOK' : kindOf(name.parent),
    name: name.text,
    position: positionOf(name),
  }));
}

function declaredNames(statement: ts.Statement): ts.Identifier[] {
  const isType = ts.isInterfaceDeclaration(statement) || ts.isTypeAliasDeclaration(statement);
  const name = isType ? statement.name : definedName(statement);
  return name ? [name] : variablesOf(statement).flatMap(namesOf);
}

function kindOf(declaration: ts.Node): OutlineEntry_Kind {
  if (ts.isVariableDeclaration(declaration))
    return ts.isFunctionLike(declaration.initializer) ? 'FUNCTION' : 'VARIABLE';
  if (ts.isBindingElement(declaration)) return 'VARIABLE';
  return ts.isFunctionDeclaration(declaration) ? 'FUNCTION' : 'TYPE';
}
