import { ClientError, Status } from 'nice-grpc-common';

/** An error raised on purpose. Its message is written for the user, and its code is the gRPC status they get. */
export class Refusal extends Error {
  constructor(
    readonly code: Status,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The job, a flag or the input is wrong. The message names the place, the cause and the way out. */
export class InvalidError extends Refusal {
  constructor(message: string, options?: ErrorOptions) {
    super(Status.INVALID_ARGUMENT, message, options);
  }
}

export class NotFoundError extends Refusal {
  constructor(message: string) {
    super(Status.NOT_FOUND, message);
  }
}

/** The request is valid, but not in the present state of things. */
export class PreconditionError extends Refusal {
  constructor(message: string) {
    super(Status.FAILED_PRECONDITION, message);
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof ClientError) return error.details;
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return typeof error === 'object' && error !== null && 'message' in error ? String(error.message) : String(error);
}

/** Another's message, made fit to be followed by a sentence of ours. */
export function withFullStop(message: string): string {
  return message.replace(/[.\s]*$/, '.');
}

/** Something that rowcall depends on is out of reach for now. Trying again may work. */
export class UnavailableError extends Refusal {
  constructor(message: string, options?: ErrorOptions) {
    super(Status.UNAVAILABLE, message, options);
  }
}

/** Whether the error, raised here or received from another service, has one of these gRPC statuses. */
export function hasStatus(error: unknown, ...statuses: Status[]): boolean {
  return statuses.includes(codeOf(error) as Status);
}

/** For `catch`, where an error with one of these statuses means that there is no answer. */
export function ignoreStatus(...statuses: Status[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
  };
}

export function codeOf(error: unknown): unknown {
  return typeof error === 'object' && error !== null && 'code' in error ? error.code : undefined;
}

/** For `catch`, where something that cannot be used counts as absent. */
export function ignoreInvalid(error: unknown): undefined {
  if (!(error instanceof InvalidError)) throw error;
}
