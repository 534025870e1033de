import type { Connection } from './connection';
import type { CancelRunsRequest, RunSelector } from './generated/rowcall/v1/scheduler';
import { checkOptions } from './options';
import type { Run } from './run';

/** Selects the runs that match everything given. Without an `id`, only those that have not ended. */
export type Selector = Partial<Omit<RunSelector, 'expectedRevision'>>;

export interface PauseOptions {
  /** A run that is not resumed within `retries` times `timeout` ends STOPPED. Each defaults to the server's setting. */
  retries?: number;
  timeout?: { seconds?: number; nanos?: number };
  /** Ends the wait. The runs pause all the same. */
  signal?: AbortSignal;
}

export type CancelOptions = Partial<Omit<CancelRunsRequest, 'runs'>>;

// A misspelt key would widen the selection.
const SELECTOR = ['id', 'correlationId', 'name'];

export async function pauseRuns(connection: Connection, runs: Selector, options: PauseOptions): Promise<Run[]> {
  checkOptions(runs, SELECTOR);
  checkOptions(options, ['retries', 'timeout', 'signal']);
  const { retries, timeout, signal } = options;
  if (timeout) checkOptions(timeout, ['seconds', 'nanos']);
  const pause = () => connection.scheduler.pauseRuns({ runs, retries, timeout }, { signal });
  return (await connection.call(pause, signal)).runs as Run[];
}

export async function resumeRuns(connection: Connection, runs: Selector): Promise<Run[]> {
  checkOptions(runs, SELECTOR);
  return (await connection.call(() => connection.scheduler.resumeRuns({ runs }))).runs as Run[];
}

export async function cancelRuns(connection: Connection, runs: Selector, options: CancelOptions): Promise<Run[]> {
  checkOptions(runs, SELECTOR);
  checkOptions(options, ['node', 'letFinish', 'cancelTriggers']);
  return (await connection.call(() => connection.scheduler.cancelRuns({ ...options, runs }))).runs as Run[];
}
