import ts from 'typescript';
import type { ScriptProblem } from '#contracts/script';
import { changedBy, namesBehind } from './changes';
import { problemWith } from './positions';
import { declarationOf, descendants, enclosingFunction, variableNames } from './syntax';

const ITERATOR = /^(Generator|\w*Iterator|IteratorObject)$/;
const BINARY = /^((Big)?(Int|Uint|Float)\d+(Clamped)?Array|ArrayBuffer|DataView)$/;

/** Finds the state inside module-level values that freezing them cannot reach. */
export function hiddenStateProblems(checker: ts.TypeChecker, file: ts.SourceFile): ScriptProblem[] {
  const variables = file.statements.flatMap(variableNames).flatMap((name) => {
    const hidden = hiddenIn(checker, name);
    return hidden ? problemWith(name, `"${name.text}" is declared outside the hooks, and ${hidden}`) : [];
  });
  const message =
    'With the g or y flag, a pattern declared outside the hooks starts where its last match ended, even in another ' +
    'row. Drop the flag, use matchAll, or declare it in the hook.';
  const matches = descendants(file).filter((node) => movesSharedPattern(checker, node));
  return [...variables, ...matches.map((node) => problemWith(node, message))];
}

function hiddenIn(checker: ts.TypeChecker, variable: ts.Identifier): string | undefined {
  const type = checker.getTypeAtLocation(variable);
  const kind = type.getSymbol()?.name ?? '';
  if (BINARY.test(kind)) return 'binary data cannot be frozen. Use a plain array, in ctx.state if it changes.';
  if (ITERATOR.test(kind)) return 'a restart would rewind it. Keep its position in ctx.state.';
  if (!holdsCode(checker, type)) return undefined;
  const changed = makersIn(checker, ts.findAncestor(variable, ts.isVariableDeclaration)!)
    .flatMap((maker) => changedLater(checker, maker))
    .at(0);
  return changed && `a restart would reset its "${changed.text}". Keep it in ctx.state.`;
}

/** Whether a value may be a function, or have some of the script's own. Plain data has no way to change itself. */
function holdsCode(checker: ts.TypeChecker, type: ts.Type): boolean {
  const isOwnFunction = (it: ts.Type) =>
    it.getCallSignatures().some(({ declaration }) => !declaration?.getSourceFile().isDeclarationFile);
  const members = type.getProperties().map((member) => checker.getTypeOfSymbol(member));
  return type.isClass() || Boolean(type.flags & ts.TypeFlags.Any) || [type, ...members].some(isOwnFunction);
}

/** The functions and classes, base classes included, that are called to make a variable's value. */
function makersIn(checker: ts.TypeChecker, variable: ts.Node): ts.Node[] {
  const classesOf = (type: ts.Type): (ts.Node | undefined)[] => [
    type.getSymbol()?.valueDeclaration,
    ...(type.getBaseTypes() ?? []).flatMap(classesOf),
  ];
  return descendants(variable)
    .filter((node) => !enclosingFunction(node))
    .flatMap((node) => {
      if (ts.isNewExpression(node)) return classesOf(checker.getTypeAtLocation(node));
      return ts.isCallExpression(node) ? [checker.getResolvedSignature(node)?.declaration] : [];
    })
    .flatMap((maker) => (maker && !maker.getSourceFile().isDeclarationFile ? [maker] : []));
}

/** The maker's own variables and private fields that can still change once it has returned. */
function changedLater(checker: ts.TypeChecker, maker: ts.Node): ts.MemberName[] {
  const isOwn = (name: ts.MemberName) => {
    const declaration = declarationOf(checker, checker.getSymbolAtLocation(name));
    return ts.isPrivateIdentifier(name) || (declaration && enclosingFunction(declaration) === maker);
  };
  // A callback, such as that of forEach, runs when the code around it does.
  const runsLater = (node: ts.Node): boolean => {
    const owner = enclosingFunction(node);
    if (!owner || owner === maker || ts.isConstructorDeclaration(owner)) return false;
    return !ts.isCallExpression(owner.parent) || runsLater(owner);
  };
  return descendants(maker)
    .filter(runsLater)
    .flatMap((node) => changedBy(node, checker))
    .flatMap(namesBehind)
    .filter(isOwn);
}

function movesSharedPattern(checker: ts.TypeChecker, node: ts.Node): boolean {
  if (!ts.isPropertyAccessExpression(node) || !/^(test|exec)$/.test(node.name.text)) return false;
  const declaration = declarationOf(checker, checker.getSymbolAtLocation(node.expression));
  if (!declaration || enclosingFunction(declaration) || !enclosingFunction(node)) return false;
  const { initializer: pattern } = declaration as { initializer?: ts.Expression };
  if (!pattern) return false;
  if (ts.isRegularExpressionLiteral(pattern)) return /[gy]\w*$/.test(pattern.text);
  const flags = ts.isNewExpression(pattern) && pattern.expression.getText() === 'RegExp' && pattern.arguments?.[1];
  return Boolean(flags && ts.isStringLiteralLike(flags) && /[gy]/.test(flags.text));
}
