import { DateTime, type TokenParser } from 'luxon';
import { InvalidError } from '#platform/errors';
import { compactDateReadings, dateReadings, type DateReadings } from './date-spellings';
import { calendarDate } from './moment';

const ANY_MACHINE = { locale: 'en-US', numberingSystem: 'latn', zone: 'utc', setZone: true } as const;

// Luxon would take an unknown letter for literal text, a lone y for the year 25, and a lone S for milliseconds.
const KNOWN_TOKENS = /^(?:yyyy|yy|SSS|[MdEHhmsaZ]|[^A-Za-z])*$/;

/**
 * The dates that a job can read: the usual spellings, and those of its `input.dateFormat`. One pattern serves a whole
 * file, so it rules out no spelling that agrees with it: dd/MM/yyyy also settles 3/4/2025 14:30 in another column.
 */
export class DateFormat {
  /** The order that the pattern gives to dates that end with their year. */
  readonly dayFirst: boolean | undefined;
  private readonly parser: TokenParser | undefined;
  private readonly hasTime: boolean;
  private readonly hasOffset: boolean;
  private readonly contradictsIso: boolean;

  /** @throws InvalidError if the pattern is neither empty nor usable. */
  constructor(written: string) {
    // Templates spell AM and PM as tt, and Luxon as a.
    const pattern = written.replaceAll(/'[^']*'|tt/g, (token) => (token === 'tt' ? 'a' : token));
    const tokens = pattern.replace(/'[^']*'/g, '');
    const order = [...new Set(tokens.match(/[yMd]/g))].join('');
    this.dayFirst = order.endsWith('y') ? order.startsWith('d') : undefined;
    this.hasTime = /[HhZ]/.test(tokens);
    this.hasOffset = tokens.includes('Z');
    this.contradictsIso = order === 'ydM';
    if (pattern === '') return;

    if (order.length < 3 || !KNOWN_TOKENS.test(tokens) || !readsItself(pattern)) {
      throw new InvalidError(
        `input.dateFormat: "${written}" is not a pattern like dd/MM/yyyy or M/d/yy h:mm a. It needs a year (yyyy), ` +
          `a month (MM) and a day (dd), and may have HH, mm, ss, SSS, a or tt, ZZ and 'quoted text'.`,
      );
    }
    this.parser = DateTime.buildFormatParser(pattern, ANY_MACHINE);
  }

  readings(cellText: string): DateReadings | undefined {
    const text = cellText.trim();
    if (this.contradictsIso) return this.byPattern(text);

    // The usual spellings come first where they can, since they are faster than a pattern and keep nanoseconds.
    const usual = dateReadings(text);
    if (usual && (usual.shortYear === undefined || !this.parser)) return usual;
    if (usual && this.dayFirst !== undefined) return { ...usual, shortYear: undefined, mayStartWithYear: false };
    return this.byPattern(text) ?? compactDateReadings(text);
  }

  private byPattern(text: string): DateReadings | undefined {
    const parsed = this.parser && DateTime.fromFormatParser(text, this.parser, ANY_MACHINE);
    const date = parsed?.isValid && calendarDate(parsed.year, parsed.month, parsed.day);
    if (!date) return undefined;
    const seconds = parsed.hour * 3600 + parsed.minute * 60 + parsed.second;
    const time = { seconds, nanos: parsed.millisecond * 1e6, offset: this.hasOffset ? parsed.offset : undefined };
    return { dayFirst: date, monthFirst: date, time: this.hasTime ? time : undefined };
  }
}

function readsItself(pattern: string): boolean {
  const sample = DateTime.fromISO('2025-11-23T10:45:56Z', ANY_MACHINE);
  try {
    return DateTime.fromFormat(sample.toFormat(pattern), pattern, ANY_MACHINE).hasSame(sample, 'day');
  } catch {
    // Luxon throws for tokens that conflict, such as HH with a.
    return false;
  }
}
