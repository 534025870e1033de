import { DateTime, FixedOffsetZone } from 'luxon';
import { Input } from '#contracts/job';
import { dateReadings } from '#rows/values/date-spellings';
import { readersFor, ValueError } from '#rows/values/readers';

const STANDARD_PATTERNS = new Map([
  ['o', 'yyyy-MM-ddTHH:mm:ss.fffffffK'],
  ['O', 'yyyy-MM-ddTHH:mm:ss.fffffffK'],
  ['s', 'yyyy-MM-ddTHH:mm:ss'],
]);
const TOKEN = /'([^']*)'|"([^"]*)"|\\(.)|%|\.?F+|([yMdHhmsftzK])\4*/g;

/**
 * Writes a date with a .NET pattern, in English. The clock reading is the value's own, and UTC if it names no offset.
 * @throws ValueError
 */
export function formatDate(value: string, pattern: string): string {
  if (pattern.length < 2 && !STANDARD_PATTERNS.has(pattern)) {
    throw new ValueError(`"${pattern}" is not a pattern like yyyy-MM-dd. For one field alone, write %d`);
  }
  const instant = readersFor(Input.create({ timeZone: 'UTC' })).instant(value);
  const zone = FixedOffsetZone.instance(dateReadings(value.trim())?.time?.offset ?? 0);
  const time = DateTime.fromISO(instant, { zone, locale: 'en-US', numberingSystem: 'latn', outputCalendar: 'gregory' });
  const fraction = instant.slice(20, -1);
  return (STANDARD_PATTERNS.get(pattern) ?? pattern).replaceAll(
    TOKEN,
    (token, single?: string, double?: string, escaped?: string) =>
      single ?? double ?? escaped ?? field(token, time, fraction),
  );
}

function field(token: string, time: DateTime, fraction: string): string {
  const { length } = token;
  switch (token[0]) {
    case '%':
      return '';
    case 'y':
      return String(length > 2 ? time.year : time.year % 100).padStart(length, '0');
    case 'M':
      return time.toFormat(token.slice(0, 4));
    case 'd':
      return time.toFormat(length > 2 ? 'E'.repeat(Math.min(length, 4)) : token);
    case 'f':
      return fraction.padEnd(length, '0').slice(0, length);
    case 'F':
      return fraction.slice(0, length).replace(/0+$/, '');
    case '.':
      return `.${fraction}`.slice(0, length).replace(/\.?0*$/, '');
    case 't':
      return (time.hour < 12 ? 'AM' : 'PM').slice(0, length);
    case 'z':
      return length === 1 ? time.toFormat('Z').replace(/:.*/, '') : time.toFormat('ZZ').slice(0, length === 2 ? 3 : 6);
    case 'K':
      return time.offset === 0 ? 'Z' : time.toFormat('ZZ');
    default:
      return time.toFormat(token.slice(0, 2));
  }
}
