import ts from 'typescript';
import { assignedBy } from './changes';
import { callAround, holderOf, isWrapper, type Call, type Mentions } from './mentions';
import { declarationAt, descendants, enclosingFunction, isBuiltIn } from './syntax';
import { runnerOf } from './timing';

/** The built-in methods that hand out parts of their object: as a result, in a new list, or to a callback. */
const RETURNS_PART = /^(at|find|findLast|get)$/;
const LISTS_PARTS = /^(entries|filter|slice|values)$/;
const PASSES_PARTS = /^(every|filter|find\w*|flatMap|forEach|map|some)$/;

/** Follows a value back through aliases, parameters and results. */
export class Origins {
  constructor(
    private readonly checker: ts.TypeChecker,
    private readonly mentions: Mentions,
  ) {}

  /** Every name, and every `this`, that may hold the value or something that it is part of. The nearest come first. */
  of(value: ts.Node): ts.Node[] {
    const found = new Set<ts.Node>();
    const follow = (node: ts.Node, callers: ts.CallExpression[]): void => {
      if (found.has(node)) return;
      found.add(node);
      for (const source of this.sourcesOf(node)) follow(source, callers);
      if (ts.isCallExpression(node)) for (const result of this.resultsOf(node)) follow(result, [...callers, node]);
      // A result goes to one caller, so what the others have passed in is not its origin.
      const caller = callers.at(-1);
      for (const argument of this.argumentsFor(node)) {
        if (!caller || ts.findAncestor(argument, (it) => it === caller)) follow(argument, callers.slice(0, -1));
      }
    };
    follow(value, []);
    return [...found].filter((node) => ts.isMemberName(node) || node.kind === ts.SyntaxKind.ThisKeyword);
  }

  private sourcesOf(node: ts.Node): ts.Node[] {
    if (ts.isPropertyAccessExpression(node)) return [node.expression, node.name];
    if (isWrapper(node) || ts.isElementAccessExpression(node)) return [node.expression];
    if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse];
    if (ts.isBinaryExpression(node) && /^(\?\?|\|\|)=?$/.test(node.operatorToken.getText()))
      return [node.left, node.right];
    if (ts.isCallExpression(node)) return this.objectOf(node, RETURNS_PART).flatMap((it) => this.collectionsIn(it));
    const giver = this.giverOf(node);
    if (giver && ts.isBinaryExpression(giver)) return ts.isIdentifier(giver.left) ? [giver.right] : [];
    if (!giver || !ts.isVariableDeclaration(giver)) return [];
    const loop = giver.parent.parent;
    if (ts.isForOfStatement(loop)) return this.collectionsIn(loop.expression);
    return giver.initializer ? [giver.initializer] : [];
  }

  /** Where the items of a list come from. `Object.values(a)` is a new list, but its items are those of `a`. */
  private collectionsIn(list: ts.Node): ts.Node[] {
    if (ts.isSpreadElement(list)) return this.collectionsIn(list.expression);
    if (ts.isArrayLiteralExpression(list)) return list.elements.flatMap((it) => this.collectionsIn(it));
    if (!ts.isCallExpression(list)) return [list];
    const isOfObject = /^Object\.(entries|values)$/.test(list.expression.getText());
    const inner = isOfObject ? list.arguments : this.objectOf(list, LISTS_PARTS);
    return [list, ...inner.flatMap((it) => this.collectionsIn(it))];
  }

  private resultsOf(call: ts.CallExpression): ts.Node[] {
    const callee = this.checker.getResolvedSignature(call)?.declaration;
    if (!callee || !('body' in callee) || !callee.body) return [];
    if (!ts.isBlock(callee.body)) return [callee.body];
    const returns = descendants(callee.body).filter(ts.isReturnStatement);
    return returns.flatMap((it) => (it.expression && enclosingFunction(it) === callee ? it.expression : []));
  }

  private argumentsFor(node: ts.Node): ts.Node[] {
    if (node.kind === ts.SyntaxKind.ThisKeyword) {
      const method = methodAround(node);
      const holder = method && holderOf(method);
      const uses = holder ? this.mentions.of(holder) : [];
      return uses.filter(ts.isPropertyAccessExpression).map(({ expression }) => expression);
    }
    const parameter = this.giverOf(node);
    if (!parameter || !ts.isParameter(parameter)) return [];
    const place = parameter.parent.parameters.indexOf(parameter);
    const given = this.mentions.callsOf(parameter.parent).flatMap((call) => call.arguments?.[place] ?? []);
    const iteration = place === 0 && callAround(parameter.parent);
    const lists = iteration ? this.objectOf(iteration, PASSES_PARTS) : [];
    return [...given, ...lists.flatMap((it) => this.collectionsIn(it))];
  }

  /** What has given a name its value: the last assignment above it, or else its declaration. */
  private giverOf(name: ts.Node): ts.Node | undefined {
    const declaration = ts.isIdentifier(name) ? declarationAt(this.checker, name) : undefined;
    if (!declaration) return undefined;
    const assignment = this.mentions
      .of(declaration)
      .map((mention) => ts.findAncestor(mention, (it) => assignedBy(it).includes(mention)))
      .findLast((it) => it && runnerOf(it) === runnerOf(name) && it.end <= name.pos);
    if (assignment || !ts.isBindingElement(declaration)) return assignment ?? declaration;
    // The rest of a list or an object is a copy.
    return declaration.dotDotDotToken ? undefined : ts.walkUpBindingElementsAndPatterns(declaration);
  }

  private objectOf({ expression }: Call, methods: RegExp): ts.Node[] {
    const fits = ts.isPropertyAccessExpression(expression) && methods.test(expression.name.text);
    return fits && isBuiltIn(this.checker, expression) ? [expression.expression] : [];
  }
}

/** The function that decides what `this` is. An arrow function has that of its surroundings, unless it is a field. */
export function methodAround(node: ts.Node): ts.Node | undefined {
  const runner = runnerOf(node);
  return runner && ts.isArrowFunction(runner) && !ts.isPropertyDeclaration(runner.parent)
    ? methodAround(runner)
    : runner;
}
