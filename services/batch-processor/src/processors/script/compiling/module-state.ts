import ts from 'typescript';
import type { ScriptProblem } from '#contracts/script';
import { assignedBy, mutatedBy } from './changes';
import { Mentions } from './mentions';
import { methodAround, Origins } from './origins';
import { matchIn, movesPattern } from './patterns';
import { problemWith } from './positions';
import { declarationAt, descendants, variableNames } from './syntax';
import { isStatic, runnerOf, Timing } from './timing';

const ITERATOR = /^(Generator|\w*Iterator|IteratorObject)$/;
const BINARY = /^((Big)?(Int|Uint|Float)\d+(Clamped)?Array|ArrayBuffer|DataView)$/;
const MOVING_PATTERN =
  'With the g or y flag, a pattern declared outside the hooks starts where its last match ended, even in another ' +
  'row. Drop the flag, use matchAll, or declare it in the hook.';

/**
 * Finds where a script, once it has loaded, changes something that it made while loading. Until then it may build
 * whatever it likes. The sandbox also freezes module-level values, but cannot reach into a closure or a private field.
 */
export function moduleStateProblems(
  checker: ts.TypeChecker,
  files: ts.SourceFile[],
  hooks: ts.Node[],
): ScriptProblem[] {
  const nodes = files.flatMap((file) => descendants(file));
  const mentions = new Mentions(checker, files);
  const origins = new Origins(checker, mentions);
  const timing = new Timing(mentions, hooks);

  /** Whether a name stands for something from the time of loading, in a place that runs after it. */
  function isLasting(name: ts.Node): boolean {
    if (name.getText() === 'globalThis') return true;
    const place = placeOf(checker, name);
    if (!place) return false;
    const { maker } = place;
    return (!maker || timing.isCalledAtLoad(maker)) && timing.runsAfter(name, maker);
  }

  function problemsAt(node: ts.Node): ScriptProblem[] {
    const match = matchIn(checker, node);
    if (match) {
      const path = origins.of(match.expression);
      const moves = path.some((name) => isLasting(name) && movesPattern(checker, match, name, path));
      return moves ? [problemWith(node, MOVING_PATTERN)] : [];
    }
    const changed = [
      // Assigning to an alias leaves alone what it stood for.
      ...assignedBy(node).flatMap((target) => (ts.isIdentifier(target) ? target : origins.of(target))),
      ...mutatedBy(node, checker).flatMap((object) => origins.of(object)),
    ].find(isLasting);
    if (!changed) return [];
    const message = `"${changed.getText()}" is made outside the hooks, so a restart would undo this change. Keep it in ctx.state.`;
    return [problemWith(node, message)];
  }

  const changes = nodes.flatMap((node) => problemsAt(node).filter(() => timing.runsAfter(node, undefined)));
  const variables = files.flatMap(({ statements }) => statements.flatMap(variableNames));
  return [...changes, ...variables.flatMap((name) => unfreezable(checker, name))];
}

/** For a name that holds a value, the function that makes it anew with each call, unless it is made only once. */
function placeOf(checker: ts.TypeChecker, name: ts.Node): { maker: ts.Node | undefined } | undefined {
  if (name.kind === ts.SyntaxKind.ThisKeyword) {
    const maker = methodAround(name);
    return maker && ts.isConstructorDeclaration(maker) ? { maker } : undefined;
  }
  const declaration = declarationAt(checker, name);
  if (!declaration) return undefined;
  const holdsValue = ts.isPropertyDeclaration(declaration)
    ? isStatic(declaration)
    : [
        ts.isVariableDeclaration,
        ts.isBindingElement,
        ts.isParameter,
        ts.isFunctionDeclaration,
        ts.isClassDeclaration,
      ].some((is) => is(declaration));
  return holdsValue ? { maker: runnerOf(declaration) } : undefined;
}

function unfreezable(checker: ts.TypeChecker, variable: ts.Identifier): ScriptProblem[] {
  const kind = checker.getTypeAtLocation(variable).getSymbol()?.name ?? '';
  const refuse = (reason: string) => [
    problemWith(variable, `"${variable.text}" is declared outside the hooks, and ${reason}`),
  ];
  if (BINARY.test(kind)) return refuse('binary data cannot be frozen. Use a plain array, in ctx.state if it changes.');
  return ITERATOR.test(kind) ? refuse('a restart would rewind it. Keep its position in ctx.state.') : [];
}
