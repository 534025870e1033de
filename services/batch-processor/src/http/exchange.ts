import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { MAX_REPLY_BYTES } from '../targets/protocol';
import { CallError } from '../targets/target';
import { connectionError } from './http-errors';

export interface Response {
  status: number;
  headers: IncomingHttpHeaders;
  /** Undefined if it is larger than a reply may be. */
  body: Buffer | undefined;
}

/**
 * One request and its whole response. It uses undici's lowest level, which alone tells a request that was never
 * sent from one that was never answered, and which spares each row a stream and an AbortSignal.
 *
 * @throws CallError if no response arrives.
 */
export function exchange(
  dispatcher: Dispatcher,
  request: Dispatcher.DispatchOptions & { origin: string },
  timeoutMs: number,
): Promise<Response> {
  return new Promise((resolve, reject) => {
    const response: Response = { status: 0, headers: {}, body: undefined };
    const chunks: Buffer[] = [];
    let size = 0;
    let sent: Dispatcher.DispatchController | undefined;
    let expired: CallError | undefined;

    const timer = setTimeout(() => {
      expired = sent
        ? new CallError('timeout', 'DEADLINE_EXCEEDED', `No answer within ${timeoutMs} ms.`)
        : new CallError('unavailable', 'UNAVAILABLE', `No connection to ${request.origin} within ${timeoutMs} ms.`);
      reject(expired);
      sent?.abort(expired);
    }, timeoutMs);

    dispatcher.dispatch(request, {
      onRequestStart(controller) {
        sent = controller;
        // It has been reported as not sent, and so must stay that way.
        if (expired) controller.abort(expired);
      },
      onResponseStart(_, status, headers) {
        response.status = status;
        response.headers = headers;
      },
      onResponseData(controller, chunk) {
        chunks.push(chunk);
        size += chunk.length;
        if (size <= MAX_REPLY_BYTES) return;
        resolve(response);
        controller.abort(new Error('The reply is too large.'));
      },
      onResponseEnd() {
        clearTimeout(timer);
        if (size <= MAX_REPLY_BYTES) response.body = Buffer.concat(chunks, size);
        resolve(response);
      },
      onResponseError(_, error) {
        clearTimeout(timer);
        reject(connectionError(error, request.origin));
      },
    });
  });
}
