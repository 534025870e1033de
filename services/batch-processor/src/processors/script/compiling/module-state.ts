import ts from 'typescript';
import { declarationAt, descendants, isBuiltIn } from './syntax';

/**
 * Tells plain data from whatever could remember a row, by how it is written. A script with nothing but plain data and
 * functions at its top level is frozen whole, so `ctx.state` is all that a checkpoint has to save.
 */
export class ModuleState {
  private readonly constants = new Map<ts.VariableDeclaration, boolean>();

  constructor(private readonly checker: ts.TypeChecker) {}

  /** The first thing in the file that may keep state. */
  firstIn(file: ts.SourceFile): ts.Node | undefined {
    const topLevel = file.statements.flatMap<ts.Node>((it) =>
      ts.isVariableStatement(it) ? it.declarationList.declarations : it,
    );
    return topLevel.find((it) => !this.isStateless(it)) ?? descendants(file).find((it) => this.escapesFreezing(it));
  }

  /** Whether it is a `const` of plain data. An empty list, object, Map or Set is not, since it is there to be filled. */
  isConstant(variable: ts.VariableDeclaration): boolean {
    if (!this.constants.has(variable)) {
      // Constants that refer to each other must not be followed for ever.
      this.constants.set(variable, false);
      const { name, initializer } = variable;
      const isConst = (variable.parent.flags & ts.NodeFlags.BlockScoped) === Number(ts.NodeFlags.Const);
      const computes = descendants(name).some(
        (it) => ts.isComputedPropertyName(it) || (ts.isBindingElement(it) && it.initializer),
      );
      const isData = initializer !== undefined && !isEmptyCollection(initializer) && this.isPlain(initializer);
      this.constants.set(variable, isConst && !computes && isData);
    }
    return this.constants.get(variable)!;
  }

  private isStateless(node: ts.Node): boolean {
    if (ts.getCombinedModifierFlags(node as ts.Declaration) & ts.ModifierFlags.Ambient) return true;
    if (ts.isVariableDeclaration(node)) return this.isConstant(node);
    if (ts.isClassLike(node)) {
      const bases = node.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types ?? [];
      return bases.every((it) => this.isPlain(it.expression)) && !node.members.some(runsAtLoad);
    }
    if (ts.isEnumDeclaration(node)) return node.members.every((it) => !it.initializer || this.isPlain(it.initializer));
    if (ts.isExportAssignment(node)) return this.isPlain(node.expression);
    if (ts.isExpressionStatement(node)) return ts.isStringLiteral(node.expression);
    return STATELESS_STATEMENTS.some((is) => is(node));
  }

  private isPlain(node: ts.Node): boolean {
    if (ts.isTypeNode(node)) return true;
    // With the g or y flag, a pattern remembers where its last match ended.
    if (ts.isRegularExpressionLiteral(node)) return !/[gy][a-z]*$/.test(node.text);
    if (ts.isIdentifier(node)) return this.namesPlainData(node);
    if (ts.isToken(node)) return true;
    // A function that uses `this` may keep state in the object that holds it.
    if (ts.isFunctionLike(node)) return !descendants(node).some(({ kind }) => kind === ts.SyntaxKind.ThisKeyword);
    if (ts.isClassExpression(node)) return this.isStateless(node);
    if (ts.isPropertyAccessExpression(node)) return this.isPlain(node.expression) && this.namesPlainData(node.name);
    if (ts.isPropertyAssignment(node) && !ts.isComputedPropertyName(node.name)) return this.isPlain(node.initializer);
    if (ts.isCallExpression(node) || ts.isNewExpression(node)) return this.makesPlainData(node);
    return COMBINATIONS.some((is) => is(node)) && !ts.forEachChild(node, (part) => !this.isPlain(part));
  }

  private namesPlainData(name: ts.MemberName): boolean {
    const declaration = declarationAt(this.checker, name);
    const variable = declaration && ts.findAncestor(declaration, ts.isVariableDeclaration);
    return !variable || this.isStateless(variable) || isBuiltIn(this.checker, name);
  }

  private makesPlainData({ expression, arguments: given }: ts.CallExpression | ts.NewExpression): boolean {
    const isMaker = ['Map', 'Set', 'Date', 'Object.freeze'].includes(expression.getText());
    return isMaker && isBuiltIn(this.checker, expression) && !!given?.length && given.every((it) => this.isPlain(it));
  }

  /** The global object is meant to be written to, and in a .js file so can the name of a function be. */
  private escapesFreezing(node: ts.Node): boolean {
    if (ts.isIdentifier(node)) return node.text === 'globalThis';
    if (!ts.isBinaryExpression(node) || node.operatorToken.kind !== ts.SyntaxKind.EqualsToken) return false;
    const targets =
      ts.isPropertyAccessExpression(node.left) || ts.isElementAccessExpression(node.left)
        ? []
        : descendants(node.left).filter(ts.isIdentifier);
    return targets.some((it) => declarationAt(this.checker, it)?.parent === node.getSourceFile());
  }
}

const STATELESS_STATEMENTS = [
  ts.isImportDeclaration,
  ts.isExportDeclaration,
  ts.isFunctionDeclaration,
  ts.isInterfaceDeclaration,
  ts.isTypeAliasDeclaration,
  ts.isEmptyStatement,
];

/** These are plain if all their parts are. */
const COMBINATIONS = [
  ts.isArrayLiteralExpression,
  ts.isObjectLiteralExpression,
  ts.isPropertyAssignment,
  ts.isShorthandPropertyAssignment,
  ts.isComputedPropertyName,
  ts.isSpreadAssignment,
  ts.isSpreadElement,
  ts.isElementAccessExpression,
  ts.isTemplateExpression,
  ts.isTemplateSpan,
  ts.isPrefixUnaryExpression,
  ts.isBinaryExpression,
  ts.isConditionalExpression,
  ts.isParenthesizedExpression,
  ts.isAssertionExpression,
  ts.isSatisfiesExpression,
  ts.isNonNullExpression,
];

function runsAtLoad(member: ts.ClassElement): boolean {
  const isStatic = Boolean(ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Static);
  const isComputed = member.name !== undefined && ts.isComputedPropertyName(member.name);
  return isComputed || ts.isClassStaticBlockDeclaration(member) || (isStatic && ts.isPropertyDeclaration(member));
}

function isEmptyCollection(node: ts.Expression): boolean {
  if (ts.isAssertionExpression(node) || ts.isSatisfiesExpression(node)) return isEmptyCollection(node.expression);
  if (ts.isArrayLiteralExpression(node)) return node.elements.length === 0;
  return ts.isObjectLiteralExpression(node) && node.properties.length === 0;
}
