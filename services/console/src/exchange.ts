import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Reach } from './callers';

/** One request of a caller who has been admitted. */
export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  reach: Reach;
  /** Aborts when the browser goes away. */
  signal: AbortSignal;
}
