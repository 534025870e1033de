import ts from 'typescript';
import type { OutlineEntry, OutlineEntry_Kind } from '#contracts/script';
import { positionOf } from './positions';
import { variableNames } from './syntax';

/** What a file declares at its top level. */
export function outlineOf(file: ts.SourceFile, hooks: ts.Declaration[]): OutlineEntry[] {
  return file.statements.flatMap(declaredNames).map((name) => ({
    kind: hooks.some((hook) => hook === name.parent) ? 'HOOK' : kindOf(name.parent),
    name: name.text,
    position: positionOf(name),
  }));
}

function declaredNames(statement: ts.Statement): ts.Identifier[] {
  const isNamed =
    ts.isFunctionDeclaration(statement) ||
    ts.isClassDeclaration(statement) ||
    ts.isInterfaceDeclaration(statement) ||
    ts.isEnumDeclaration(statement) ||
    ts.isTypeAliasDeclaration(statement);
  return isNamed && statement.name ? [statement.name] : variableNames(statement);
}

function kindOf(declaration: ts.Node): OutlineEntry_Kind {
  if (ts.isVariableDeclaration(declaration))
    return ts.isFunctionLike(declaration.initializer) ? 'FUNCTION' : 'VARIABLE';
  if (ts.isBindingElement(declaration)) return 'VARIABLE';
  return ts.isFunctionDeclaration(declaration) ? 'FUNCTION' : 'TYPE';
}
