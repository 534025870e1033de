import type { RowcallClient } from '../sdk/dist/index';

export type { Context, Handler, RowcallClient, Run, RunHandle } from '../sdk/dist/index';

export interface EmbeddedOptions {
  /** The folder of the SQLite store. Default: `.rowcall`. */
  data?: string;
  /** A PostgreSQL URL, to use as the store in place of `data`. */
  database?: string;
}

/**
 * Starts rowcall inside this process, and returns its client. Runs can then be given a closure as their `handler`.
 * Closing the client stops the runs that are under way, once their calls in flight are saved, and leaves nothing open.
 */
export function openRowcall(options?: EmbeddedOptions): Promise<RowcallClient>;
