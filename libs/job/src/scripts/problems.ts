import type { ScriptProblem } from '#contracts/script';
import { InvalidError } from '#platform/errors';

const PROBLEMS_SHOWN = 10;

/** @throws InvalidError with the place of each problem and its marked source line, if there are any. */
export function refuseProblems(problems: ScriptProblem[]): void {
  if (problems.length === 0) return;
  const shown = problems.slice(0, PROBLEMS_SHOWN).map(({ position, message, excerpt }) => {
    return `${position?.file}:${position?.line}:${position?.column}: ${message}\n${excerpt.replaceAll(/^/gm, '  ')}`;
  });
  const more = problems.length > shown.length ? [`and ${problems.length - shown.length} more`] : [];
  throw new InvalidError([...shown, ...more].join('\n'));
}
