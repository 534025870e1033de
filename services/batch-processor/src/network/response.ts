import type { IncomingHttpHeaders } from 'node:http';

export interface Response {
  status: number;
  headers: IncomingHttpHeaders;
  /** Undefined if it is larger than a reply may be. */
  body: Buffer | undefined;
}
