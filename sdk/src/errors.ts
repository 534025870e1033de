import { ClientError, Status, type ClientMiddleware } from 'nice-grpc';

/** A request was refused or could not be made. A run that fails is no error: it has a `result`. */
export class BatchProcessorError extends Error {
  override readonly name = 'BatchProcessorError';

  constructor(
    /** INVALID_ARGUMENT for a bad job or input, NOT_FOUND for an unknown run, UNAVAILABLE for no server, and so on. */
    readonly code: Status,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** No server answered at the address. */
export class UnreachableError extends BatchProcessorError {
  constructor(
    address: string,
    /** A system error's code, such as ECONNREFUSED, or else gRPC's words. */
    readonly reason: string,
    options?: ErrorOptions,
  ) {
    super(Status.UNAVAILABLE, `Cannot reach rowcall at ${address} (${reason}).`, options);
  }
}

export function invalid(message: string, options?: ErrorOptions): BatchProcessorError {
  return new BatchProcessorError(Status.INVALID_ARGUMENT, message, options);
}

export function translateErrors(address: string): ClientMiddleware {
  return async function* (call, options) {
    try {
      return yield* call.next(call.request, options);
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      // Our own cancellations are AbortErrors. This one means that the server went down.
      const lost =
        error.code === Status.CANCELLED || /^(No connection|Connection dropped|Received RST)/.test(error.details);
      if (!lost) throw new BatchProcessorError(error.code, error.details, { cause: error });
      const reason = /\bE[A-Z]{4,}\b|Last error: (?:Error: )?(.{1,200}?)\.? (?:Resolution note|\(\d{4}-)/.exec(
        error.details,
      );
      throw new UnreachableError(address, reason?.[1] ?? reason?.[0] ?? error.details, { cause: error });
    }
  };
}

export function isUnavailable(error: unknown): error is BatchProcessorError {
  return error instanceof BatchProcessorError && error.code === Status.UNAVAILABLE;
}
