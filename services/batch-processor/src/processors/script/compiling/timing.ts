import ts from 'typescript';
import { callAround, holderOf, isMember, outermost, type Mentions } from './mentions';

/** Tells when a piece of a script can run. What it cannot follow, such as a function in a list, can run at any time. */
export class Timing {
  constructor(
    private readonly mentions: Mentions,
    private readonly hooks: ts.Node[],
  ) {}

  /** Whether the node can run once the function around it has returned, or with none, once the script has loaded. */
  runsAfter(node: ts.Node, scope: ts.Node | undefined, seen = new Set<ts.Node>()): boolean {
    for (let runner = runnerOf(node); runner !== scope; runner = runnerOf(runner)) {
      if (!runner || this.outlives(runner, scope, seen)) return true;
    }
    return false;
  }

  /** Whether a function, or a mention of one, is called while the script loads. */
  isCalledAtLoad(value: ts.Node, seen = new Set<ts.Node>()): boolean {
    if (!isNew(value, seen)) return false;
    const holder = holderOf(value);
    if (holder) return this.mentions.of(holder).some((mention) => this.isCalledAtLoad(mention, seen));
    const call = callAround(value);
    const parameter = call && this.mentions.parameterFor(call, outermost(value));
    if (parameter && !this.mentions.of(parameter).some((mention) => this.isCalledAtLoad(mention, seen))) return false;
    if (!call && !ts.isExpressionWithTypeArguments(value.parent)) return false;
    // A base class is constructed along with the class that extends it.
    const runner = call ? runnerOf(call) : ts.findAncestor(value, ts.isClassLike);
    return !runner || this.isCalledAtLoad(runner, seen);
  }

  /** Whether a function, or a mention of one, can lead to a call after the scope has ended. */
  private outlives(value: ts.Node, scope: ts.Node | undefined, seen: Set<ts.Node>): boolean {
    if (!isNew(value, seen)) return false;
    const isUsedLater = (within: ts.Node | undefined) => (mention: ts.Node) =>
      this.runsAfter(mention, within, seen) || this.outlives(mention, within, seen);

    const holder = holderOf(value);
    if (holder) {
      const mentions = this.mentions.of(holder);
      // A member that nothing names is there for a computed key, or for the language, as `toString` is.
      return (
        this.hooks.includes(holder) || (isMember(holder) && mentions.length === 0) || mentions.some(isUsedLater(scope))
      );
    }
    const call = callAround(value);
    if (!call) return true;
    if (call.expression === outermost(value)) return false;
    const parameter = this.mentions.parameterFor(call, outermost(value));
    if (!parameter) return !this.mentions.callsBackAtOnce(call);
    return this.mentions.of(parameter).some(isUsedLater(parameter.parent));
  }
}

/** The function that a node runs in. The initializer of a field that is not static is one too. */
export function runnerOf(node: ts.Node): ts.Node | undefined {
  return ts.findAncestor(node.parent, (it) => ts.isFunctionLike(it) || (ts.isPropertyDeclaration(it) && !isStatic(it)));
}

export function isStatic(member: ts.Declaration): boolean {
  return Boolean(ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Static);
}

function isNew(node: ts.Node, seen: Set<ts.Node>): boolean {
  return !seen.has(node) && Boolean(seen.add(node));
}
