import type { TimeOfDay } from './moment';

const CLOCK = String.raw`(\d{1,2})(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?`;
const HALF_OF_DAY = String.raw`([ap])\.?m\.?`;
// A zone's name may follow its offset, and adds nothing. Alone it is not read: CST and IST each name several zones.
const ZONE_NAME = String.raw` [a-z]{3,5}| \([^)]*\)|\[[^\]]*\]`;
const OFFSET = String.raw`(z|utc|gmt)|(?:utc|gmt)?([+\u2212-])(\d\d?)(?::?([0-5]\d))?(?:${ZONE_NAME})?`;
const TIME = new RegExp(String.raw`^${CLOCK}(?:\s*${HALF_OF_DAY})?(?:\s*(?:${OFFSET}))?$`, 'i');

const LARGEST_OFFSET_HOURS = 18;

/** Reads `14:30`, `2:30:15.25 PM`, `3pm` or `14:30:15+05:30`. */
export function timeOfDay(text: string): TimeOfDay | undefined {
  const match = TIME.exec(text);
  if (!match) return undefined;
  const [, hours, minutes, seconds = '0', fraction = '', half, utc, sign, offsetHours = '0', offsetMinutes = '0'] =
    match;
  if (minutes === undefined && half === undefined) return undefined;

  const hour = half ? hourOfDay(Number(hours), half) : Number(hours);
  const minute = Number(minutes ?? 0);
  if (hour === undefined || minute > 59 || Number(seconds) > 59) return undefined;
  const time: TimeOfDay = {
    seconds: hour * 3600 + minute * 60 + Number(seconds),
    nanos: Number(fraction.slice(0, 9).padEnd(9, '0')),
  };
  if (time.seconds + time.nanos / 1e9 > 86_400 || Number(offsetHours) > LARGEST_OFFSET_HOURS) return undefined;

  if (utc) time.offset = 0;
  if (sign) time.offset = (sign === '+' ? 1 : -1) * (Number(offsetHours) * 60 + Number(offsetMinutes));
  return time;
}

function hourOfDay(hour: number, half: string): number | undefined {
  if (hour < 1 || hour > 12) return undefined;
  return (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0);
}
