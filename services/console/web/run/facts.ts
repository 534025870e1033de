import type { NodeRun, Run } from '../api/types';

export function hasEnded({ result }: Run): boolean {
  return result !== 'UNSPECIFIED';
}

export function isWorkflow({ nodes }: Run): boolean {
  return nodes.length > 0;
}

export function rowsLeft({ rows: { total, succeeded, rejected } }: Run): number {
  return total - succeeded - rejected;
}

/** Of all its tries together, in milliseconds. */
export function elapsed({ startedAt, endedAt, earlierMillis }: Run): number {
  return earlierMillis + (endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt!);
}

/** Why a running job or node is making no calls, or "". */
export function holdUpOf({ wait, queued }: Run | NodeRun): string {
  if (wait) return `Waiting: ${wait.reason}`;
  return queued ? 'Waiting for a free worker' : '';
}

export function canRestart(run: Run): boolean {
  return (
    (run.state === 'FAILED' || run.state === 'STOPPED') &&
    !run.node &&
    (isWorkflow(run) || run.execution !== '' || (run.outage && !run.dryRun))
  );
}

/** A node goes on only with its workflow. */
export function canEdit(run: Run): boolean {
  return (run.state === 'FAILED' || run.state === 'STOPPED') && !run.node && !run.dryRun;
}

/** What a download is called. Until the run has completed its rows are only a part, and the name says so. */
export function downloadName({ name, state }: Run, part: string): string {
  return `${name}-${part}${state === 'COMPLETED' ? '' : '-partial'}`;
}

export function canRedrive(run: Run): boolean {
  return hasEnded(run) && run.execution !== '' && run.rows.rejected > 0;
}

/** For reads that depend on a run: repeated while it goes on, and made once more when it has come to rest. */
export function following(run: Run, every: number) {
  const still = hasEnded(run) || run.state === 'PAUSED';
  return { every: !still && every, version: [run.tries, run.state], enabled: run.execution !== '' };
}
