import { InvalidError } from '#platform/errors';
import { redact } from '#job/secrets/secrets';
import { RowError } from '../targets/target';
import type { Source } from './source';

export class BadValue extends RowError {
  constructor(message: string) {
    super('BAD_VALUE', redact(message));
  }
}

/** A field cannot take what its source gave. */
export function badField(field: string, source: Source, reason: string): BadValue {
  // A reason quotes the value, perhaps cut too short for masking to recognise it.
  const shown = source.isCredential(field) ? 'its value does not fit the type.' : reason;
  return new BadValue(`Field ${field}, from ${source.description}: ${shown}`);
}

/** Tries what is the same for every row, so that a mistake in it is the job's, and is found before any call. */
export function checkUpFront(attempt: () => unknown): void {
  try {
    attempt();
  } catch (error) {
    throw error instanceof RowError ? new InvalidError(error.message, { cause: error }) : error;
  }
}
