import { DateTime } from 'luxon';
import { hash } from 'node:crypto';
import { messageOf } from '#platform/errors';

const ALGORITHMS = ['md5', 'sha1', 'sha256', 'sha512'];

type Request =
  | ['hash', text: string, algorithm: string]
  | ['formatDate', time: string | number, pattern: string, zone: string]
  | ['parseDate', text: string, pattern: string, zone: string];

/** Answers for the helpers on `ctx` that QuickJS cannot provide. It is all that a script can ask of the host. */
export function answerGuest(request: string): string {
  try {
    return JSON.stringify({ value: perform(JSON.parse(request) as Request) });
  } catch (error) {
    return JSON.stringify({ error: messageOf(error) });
  }
}

function perform([name, subject, how, zone]: Request): string | number {
  if (name === 'hash') {
    if (!ALGORITHMS.includes(how)) throw new Error(`ctx.hash knows ${ALGORITHMS.join(', ')}, and not "${how}".`);
    return hash(how, subject);
  }
  // The machine's own locale must not show in the output.
  const options = { zone, locale: 'en-US' };
  if (name === 'parseDate') return valid(DateTime.fromFormat(subject, how, options), name).toMillis();
  const time = typeof subject === 'number' ? DateTime.fromMillis(subject, options) : DateTime.fromISO(subject, options);
  return valid(time, name).toFormat(how);
}

function valid(time: DateTime, helper: string): DateTime {
  if (time.isValid) return time;
  throw new Error(`ctx.${helper}: ${time.invalidExplanation ?? time.invalidReason}`);
}
