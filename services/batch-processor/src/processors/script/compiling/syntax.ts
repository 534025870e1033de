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

/** The names that a statement declares as variables, destructured ones included. */
export function variableNames(statement: ts.Statement): ts.Identifier[] {
  const names = (name: ts.BindingName): ts.Identifier[] =>
    ts.isIdentifier(name) ? [name] : name.elements.flatMap((it) => (ts.isBindingElement(it) ? names(it.name) : []));
  return ts.isVariableStatement(statement)
    ? statement.declarationList.declarations.flatMap((it) => names(it.name))
    : [];
}

export function enclosingFunction(node: ts.Node): ts.SignatureDeclaration | undefined {
  return ts.findAncestor(node.parent, ts.isFunctionLike);
}

/** False only for a name that the script has declared itself. */
export function isBuiltIn(checker: ts.TypeChecker, name: ts.Node): boolean {
  const declarations = checker.getSymbolAtLocation(name)?.declarations ?? [];
  return declarations.every((it) => it.getSourceFile().isDeclarationFile);
}
