import { Status } from 'nice-grpc';
import { once } from 'node:events';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';

const HTTP_STATUSES: Partial<Record<Status, number>> = {
  [Status.INVALID_ARGUMENT]: 400,
  [Status.UNAUTHENTICATED]: 401,
  [Status.PERMISSION_DENIED]: 403,
  [Status.NOT_FOUND]: 404,
  [Status.ALREADY_EXISTS]: 409,
  [Status.FAILED_PRECONDITION]: 409,
  [Status.UNAVAILABLE]: 503,
};

export function sendJson(response: ServerResponse, value: unknown): void {
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

/** Sends no faster than the browser reads. The head waits for the first chunk, so an early error gets its status. */
export async function sendStream(
  response: ServerResponse,
  headers: OutgoingHttpHeaders,
  chunks: AsyncIterable<string | Uint8Array>,
  signal: AbortSignal,
): Promise<void> {
  for await (const chunk of chunks) {
    if (!response.headersSent) response.writeHead(200, headers);
    if (!response.write(chunk)) await once(response, 'drain', { signal });
  }
  if (!response.headersSent) response.writeHead(200, headers);
  response.end();
}

export function sendRefusal(response: ServerResponse, { code, message }: { code: Status; message: string }): void {
  // A download that ended normally would pass for the whole file.
  if (response.headersSent) return void response.destroy();
  response.writeHead(HTTP_STATUSES[code] ?? 500, { 'content-type': 'text/plain; charset=utf-8' }).end(message);
}
