import type { IncomingHttpHeaders } from 'node:http';
import { parseDuration } from '#platform/durations';

/** As in x-ratelimit-remaining, x-ratelimit-remaining-tokens and anthropic-ratelimit-requests-remaining. */
const REMAINING = /rate-?limit.*remaining/;
/** One limit of the standard RateLimit header, in its two spellings: `"day";r=0;t=30` and `remaining=0, reset=30`. */
const SPENT_LIMIT = /\br=0;\s*t=(\d+)|\bremaining=0,\s*reset=(\d+)/g;
/** A number from here on is a moment since 1970 and not a wait: in seconds, or a thousand times that in milliseconds. */
const EARLIEST_UNIX_TIME = 1e9;

/** How long the Retry-After header asks us to wait. */
export function retryAfterMs(headers: IncomingHttpHeaders): number | undefined {
  return waitMs(headers['retry-after'], headers);
}

/** How long it is until every quota that the headers show as spent is renewed. Undefined if they show none. */
export function quotaResetMs(headers: IncomingHttpHeaders): number | undefined {
  const separate = Object.keys(headers)
    .filter((name) => REMAINING.test(name) && /^0(\.0+)?$/.test(String(headers[name])))
    .flatMap((name) => waitMs(headers[name.replace('remaining', 'reset')], headers) ?? []);
  const standard = Array.from(
    String(headers.ratelimit).matchAll(SPENT_LIMIT),
    ([, t, reset]) => Number(t ?? reset) * 1000,
  );
  const waits = [...separate, ...standard];
  return waits.length > 0 ? Math.max(...waits) : undefined;
}

/** Reads seconds, a Unix time, a duration such as `6m0s`, or a date. */
function waitMs(header: string | string[] | undefined, { date = '' }: IncomingHttpHeaders): number | undefined {
  const text = String(header).trim();
  // Measured on the service's own clock where it shows it, since ours may differ.
  const until = (moment: number): number => Math.max(0, Math.ceil(moment - (Date.parse(date) || Date.now())));
  if (/^\d+(\.\d+)?$/.test(text)) {
    const number = Number(text);
    if (number < EARLIEST_UNIX_TIME) return Math.ceil(number * 1000);
    return until(number < EARLIEST_UNIX_TIME * 1000 ? number * 1000 : number);
  }
  const duration = parseDuration(text);
  if (duration !== undefined) return Math.ceil(duration);
  // Date.parse would make a date of almost anything, "-1" included.
  const moment = /\d:\d\d.*(GMT|Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(moment) ? undefined : until(moment);
}
