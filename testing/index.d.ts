import type { RowcallClient } from '../sdk/dist/index';

export interface TestOptions {
  /** The folder that jobs' paths are relative to, and cannot leave. Default: the working folder. */
  files?: string;
  /** The values of `{secret:NAME}`. */
  secrets?: Record<string, string>;
  /** A PostgreSQL URL, to use in place of a temporary embedded store. */
  database?: string;
}

/**
 * Starts all of rowcall on a temporary store and a free port, and returns a client for it. Closing the client stops
 * the server and deletes the store. The server has a thread of its own, so fake timers and module mocks do not reach it.
 */
export function startRowcall(options?: TestOptions): Promise<RowcallClient>;
