import type { Agent, Dispatcher } from 'undici';
import { MAX_REPLY_BYTES, unreadableReply } from '../targets/protocol';
import { CallError } from '../targets/target';
import { connectionError } from './http-errors';
import type { Response } from './response';

const MAX_HEADER_BYTES = 1 << 20;
/**
 * A request that crosses the server's closing of an idle connection looks just like one that killed the server. No
 * server closes a connection this soon, so a call that cannot be repeated uses none that has been idle for longer.
 */
const SAFE_IDLE_MS = 100;

/** The options of a dispatcher that `exchange` is to use. */
export function dispatcherOptions(idempotent: boolean): Agent.Options {
  const idle = idempotent ? {} : { keepAliveTimeout: SAFE_IDLE_MS, keepAliveMaxTimeout: SAFE_IDLE_MS };
  // The job's timeout covers the whole exchange.
  return { headersTimeout: 0, bodyTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES, ...idle };
}

/**
 * One request and its whole response. It uses undici's lowest level, which alone tells a request that was never
 * sent from one that was never answered, and which spares each row a stream and an AbortSignal.
 *
 * @throws CallError if no response arrives, or a success is cut short.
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

    /** Once the status has come, the call has been answered, whatever becomes of the body. */
    function breakOff(error: CallError): void {
      if (response.status < 200) reject(error);
      else if (response.status < 300)
        reject(unreadableReply(String(response.status), `It was cut short. ${error.message}`));
      else resolve({ ...response, body: Buffer.concat(chunks) });
    }

    const timer = setTimeout(() => {
      expired = sent
        ? new CallError('timeout', 'DEADLINE_EXCEEDED', `No answer within ${timeoutMs} ms.`)
        : new CallError('unsent', 'UNAVAILABLE', `No connection to ${request.origin} within ${timeoutMs} ms.`);
      breakOff(expired);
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
        breakOff(connectionError(error, request.origin, sent !== undefined));
      },
    });
  });
}
