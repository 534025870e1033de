import { DAY_MS, fractionOfSecond } from '#rows/values/moment';

export const NANOS_IN = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n };
const SECOND = 1_000_000_000n;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d(?::\d\d)?)?)?$/;

export function dateText(days: number): string {
  return isoText(days * DAY_MS).split('T')[0]!;
}

/** ISO 8601 with no zone, and with 0, 3, 6 or 9 digits after the seconds. */
export function timestampText(nanos: bigint): string {
  const fraction = ((nanos % SECOND) + SECOND) % SECOND;
  const whole = isoText(Number((nanos - fraction) / SECOND) * 1000).slice(0, -'.000Z'.length);
  return whole + fractionOfSecond(Number(fraction));
}

/** A time of day. PostgreSQL's may be the end of the day, which is not its start. */
export function clockText(nanos: bigint): string {
  return nanos === BigInt(DAY_MS) * NANOS_IN.MILLIS ? '24:00:00' : timestampText(nanos).split('T')[1]!;
}

function isoText(ms: number): string {
  const date = new Date(ms);
  if (Number.isNaN(date.getTime())) throw new RangeError('a date is beyond the year 275,760');
  return date.toISOString();
}

export interface Time {
  kind: 'date' | 'timestamp' | 'instant';
  /** Since 1970. */
  nanos: bigint;
}

/** Undefined unless the text is a date or a time in ISO 8601. */
export function parseTime(text: string): Time | undefined {
  const [, date, time, fraction = '', zone] = TIME.exec(text) ?? [];
  const ms = Date.parse(`${date}T${time ?? '00:00:00'}${zone?.length === 3 ? `${zone}:00` : (zone ?? 'Z')}`);
  // The engine reads 30 February as a day in March.
  if (Number.isNaN(ms) || new Date(date!).getUTCDate() !== Number(date!.slice(8))) return undefined;
  const nanos = BigInt(ms) * NANOS_IN.MILLIS + BigInt(fraction.padEnd(9, '0'));
  return { kind: zone ? 'instant' : time ? 'timestamp' : 'date', nanos };
}

/** Nanoseconds since midnight. Undefined unless the text is a time of day with no zone. */
export function parseClock(text: string): bigint | undefined {
  return /^([01]\d|2[0-3]):[\d:.]+$/.test(text) ? parseTime(`1970-01-01T${text}`)?.nanos : undefined;
}
