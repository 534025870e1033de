const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const TERM = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d) ?/gy;

interface Duration {
  seconds: number;
  nanos: number;
}

export function millis(duration: Duration | undefined): number {
  return duration ? duration.seconds * 1000 + duration.nanos / 1e6 : 0;
}

export function durationOf(ms: number): Duration {
  return { seconds: Math.floor(ms / 1000), nanos: Math.round((ms % 1000) * 1e6) };
}

/** The milliseconds in `500ms`, `1.5s`, `10m`, `1h30m` or `1d`. A number with no unit is not a duration. */
export function parseDuration(text: string): number | undefined {
  const terms = [...text.matchAll(TERM)];
  if (terms.length === 0 || terms.map(([term]) => term).join('') !== text) return undefined;
  const ms = terms.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS], 0);
  // In floating point, 1.1 hours is a hair more than 3,960,000 ms.
  return Number(ms.toFixed(6));
}
