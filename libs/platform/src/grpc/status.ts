import { ClientError, ServerError, Status, type ServerMiddleware } from 'nice-grpc';
import { messageOf, Refusal } from '../errors';
import type { Log } from '../log';

// The message travels in a trailer, which many clients cap at 8 kB once it is percent-encoded.
const MAX_MESSAGE = 2500;

/** The one place where errors become gRPC statuses. */
export function errorsToStatuses(log: Log): ServerMiddleware {
  return async function* (call, context) {
    try {
      return yield* call.next(call.request, context);
    } catch (error) {
      if (context.signal.aborted) throw new ServerError(Status.CANCELLED, 'The caller went away.');
      if (error instanceof Refusal || error instanceof ClientError) {
        const message = messageOf(error);
        const short = message.length > MAX_MESSAGE ? `${message.slice(0, MAX_MESSAGE)}…` : message;
        throw new ServerError(error.code, short.toWellFormed());
      }
      log.failure('call failed', error, { method: call.method.path });
      throw new ServerError(Status.INTERNAL, "Internal error. The server's log has the details.");
    }
  };
}
