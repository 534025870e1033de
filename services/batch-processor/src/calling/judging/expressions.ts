import type { QuickJSContext, QuickJSHandle } from 'quickjs-emscripten-core';
import { InvalidError, messageOf } from '#platform/errors';
import { MEMORY_MB, newEngine } from '../../quickjs/engine';
import { checkExpression, PARAMETERS, type Vocabulary } from './expression-check';

const TIME_LIMIT_MS = 5000;

/** What an expression came to. Undefined if it does not hold: its value is falsy, or an empty list. */
export type Finding = { value: unknown } | { error: string } | undefined;

/** `given` is a JSON array of the reply, the status, the headers and the row. */
export type Condition = (given: string) => Finding;

/** The sandbox in which a job's `reply` expressions run. */
export class Expressions {
  private vm!: QuickJSContext;
  private deadline = Infinity;
  private exhausted = false;

  private constructor(private readonly vocabulary: Omit<Vocabulary, 'globals'>) {}

  static async open(vocabulary: Omit<Vocabulary, 'globals'>): Promise<Expressions> {
    const expressions = new Expressions(vocabulary);
    expressions.vm = await newEngine(
      () => performance.now() > expressions.deadline,
      () => (expressions.exhausted = true),
    );
    return expressions;
  }

  /** `where` is the expression's job key. @throws InvalidError */
  compile(text: string, where: string): Condition {
    const { vm } = this;
    const source = text.replace(/;\s*$/, '');
    const globals = vm
      .unwrapResult(vm.evalCode('Object.getOwnPropertyNames(globalThis)'))
      .consume((names) => vm.dump(names)) as string[];
    checkExpression(source, where, { ...this.vocabulary, globals });
    const code = `(${String(guest)})((${PARAMETERS.join()}) => (${source}\n))`;
    const compiled = vm.evalCode(code, where, { type: 'global', strict: true });
    if (compiled.error) throw new InvalidError(`${where}: ${describeThrown(vm.dump(compiled.error))}`);
    return (given) => this.evaluate(compiled.value, given);
  }

  private evaluate(condition: QuickJSHandle, given: string): Finding {
    const { vm } = this;
    [this.deadline, this.exhausted] = [performance.now() + TIME_LIMIT_MS, false];
    let thrown: unknown;
    try {
      using argument = vm.newString(given);
      using result = vm.callFunction(condition, vm.undefined, argument);
      if (!result.error) {
        const json = vm.getString(result.value);
        return json ? { value: JSON.parse(json) } : undefined;
      }
      thrown = vm.dump(result.error);
    } catch (trap) {
      thrown = trap;
    }
    if (this.exhausted) return { error: `it used up its ${MEMORY_MB} MB of memory` };
    if (performance.now() > this.deadline) return { error: `it did not finish within ${TIME_LIMIT_MS / 1000} s` };
    return { error: describeThrown(thrown) };
  }
}

/** Runs inside the sandbox, so it can use nothing outside itself. */
function guest(expression: (...given: unknown[]) => unknown): (given: string) => string {
  return (given) => {
    const value = expression(...(JSON.parse(given) as unknown[]));
    if (!value || (Array.isArray(value) && value.length === 0)) return '';
    return JSON.stringify(value) ?? 'true';
  };
}

function describeThrown(thrown: unknown): string {
  const { name = 'Error' } = (thrown ?? {}) as Partial<Error>;
  return `${name}: ${messageOf(thrown)}`;
}
