import { InvalidError } from '#platform/errors';

export function badInput(name: string, problem: string, cause?: unknown): InvalidError {
  return new InvalidError(`${name}: ${problem}`, { cause });
}

export function badLine(name: string, line: number, problem: string, cause?: unknown): InvalidError {
  return badInput(`${name}, line ${line}`, problem, cause);
}
