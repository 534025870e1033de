import { quoted, ValueError } from '#rows/values/value-error';

const BILLION = 1_000_000_000n;
const MILLIS_IN: Record<string, bigint> = { ms: 1n, s: 1000n, m: 60_000n, h: 3_600_000n };

/** A google.protobuf.Duration in the JSON mapping, from `1.5s`, `500ms`, `10m`, `2h` or `1:30:00`. */
export function durationJson(text: string): string {
  const clock = /^\s*(-?)(\d+):([0-5]\d):([0-5]\d)(\.\d{1,9})?\s*$/.exec(text);
  if (clock) {
    const [, sign, hours, minutes, seconds, fraction = ''] = clock;
    return `${sign}${Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)}${fraction}s`;
  }

  const [, sign, whole, fraction = '', unit = ''] = /^\s*(-?)(\d+)(?:\.(\d{1,9}))? ?([a-z]+)\s*$/.exec(text) ?? [];
  if (!Object.hasOwn(MILLIS_IN, unit)) {
    throw new ValueError(`${quoted(text)} is not a duration such as 1.5s, 500ms, 10m, 2h or 1:30:00.`);
  }
  const nanos = (BigInt(`${whole}${fraction.padEnd(9, '0')}`) * (MILLIS_IN[unit] ?? 1n)) / 1000n;
  const decimals = `.${String(nanos % BILLION).padStart(9, '0')}`.replace(/\.?0*$/, '');
  return `${sign}${nanos / BILLION}${decimals}s`;
}
