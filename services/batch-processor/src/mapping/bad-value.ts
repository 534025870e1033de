import { InvalidError } from '#platform/errors';
import { maskTemplate } from '#job/jobs/literals';
import { redact } from '#job/secrets/secrets';
import { RowError } from '../targets/target';
import type { Source } from './source';

export class BadValue extends RowError {
  constructor(message: string) {
    super('BAD_VALUE', redact(message));
  }
}

/** A reason that quotes the value at its start and nothing after it. */
const PLAIN_REASON = /^"(?:[^"\\]|\\.)*"( is not [^":]*)$/;

/** A field cannot take what its source gave. Viewers can read a rejected row, so it shows none of the job's own values. */
export function badField(field: string, source: Source, reason: string): BadValue {
  // A reason quotes the value, perhaps cut too short for masking to recognise it.
  const isHidden = source.isCredential(field) || (!source.isStatic && source.spellsValues);
  const shown = isHidden ? `its value${PLAIN_REASON.exec(reason)?.[1] ?? ' does not fit the type.'}` : reason;
  const from = source.isStatic
    ? source.description
    : source.description.replace(/(?<=^template ").*(?="$)/s, maskTemplate);
  return new BadValue(`Field ${field}, from ${from}: ${shown}`);
}

/** Tries what is the same for every row, so that a mistake in it is the job's, and is found before any call. */
export function checkUpFront(attempt: () => unknown): void {
  try {
    attempt();
  } catch (error) {
    throw error instanceof RowError ? new InvalidError(error.message, { cause: error }) : error;
  }
}
