import ts from 'typescript';

/** The node and everything in it, in source order. */
export function descendants(node: ts.Node, found: ts.Node[] = []): ts.Node[] {
  found.push(node);
  ts.forEachChild(node, (child) => void descendants(child, found));
  return found;
}

/** The declaration behind a symbol, through any imports. */
export function declarationOf(checker: ts.TypeChecker, symbol: ts.Symbol | undefined): ts.Declaration | undefined {
  const isAlias = symbol && symbol.flags & ts.SymbolFlags.Alias;
  return (isAlias ? checker.getAliasedSymbol(symbol) : symbol)?.valueDeclaration;
}

/** The declaration of the value that a name stands for. */
export function declarationAt(checker: ts.TypeChecker, name: ts.Node): ts.Declaration | undefined {
  const isShorthand = ts.isShorthandPropertyAssignment(name.parent);
  return declarationOf(
    checker,
    isShorthand ? checker.getShorthandAssignmentValueSymbol(name.parent) : checker.getSymbolAtLocation(name),
  );
}

/** The variables that a statement declares. */
export function variablesOf(statement: ts.Statement): readonly ts.VariableDeclaration[] {
  return ts.isVariableStatement(statement) ? statement.declarationList.declarations : [];
}

/** The name of a variable, or all of them if it is destructured. */
export function namesOf({ name }: ts.VariableDeclaration | ts.BindingElement): ts.Identifier[] {
  return ts.isIdentifier(name) ? [name] : name.elements.flatMap((it) => (ts.isBindingElement(it) ? namesOf(it) : []));
}

/** The name of the function, class or enum that a statement defines. */
export function definedName(it: ts.Statement): ts.Identifier | undefined {
  return ts.isFunctionDeclaration(it) || ts.isClassDeclaration(it) || ts.isEnumDeclaration(it) ? it.name : undefined;
}

/** False only for a name that the script has declared itself. */
export function isBuiltIn(checker: ts.TypeChecker, name: ts.Node): boolean {
  const declarations = checker.getSymbolAtLocation(name)?.declarations ?? [];
  return declarations.every((it) => it.getSourceFile().isDeclarationFile);
}
