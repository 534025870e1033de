import type { SourcePosition } from '#contracts/script';

/** What a check says about how a script goes on after an interruption. */
export function describeResuming(moduleState: SourcePosition | undefined): string {
  if (!moduleState) return 'It has no module state, so an interrupted partition resumes from its last checkpoint.';
  const place = `${moduleState.file}:${moduleState.line}`;
  return `It has module state (${place}), so an interrupted partition runs again from its start.`;
}
