import type { SchemaElement } from 'hyparquet-writer';
import type { Layout_ColumnType } from '#contracts/dataset';
import { cellJson, cellText, type Cell } from '#rows/cell';
import { DAY_MS } from '#rows/values/moment';
import { fitsDouble, parseDecimal, unitsAt } from './decimals';
import { NANOS_IN, parseClock, parseTime } from './times';

type Value = NonNullable<Cell>;
type Kind = Lowercase<Exclude<Layout_ColumnType, 'COLUMN_TYPE_UNSPECIFIED'>> | 'text';

/** A Parquet type, and how a cell is stored in it. */
export interface Encoding {
  element: Omit<SchemaElement, 'name'>;
  stored(cell: Value): unknown;
}

const fitsInt64 = (value: bigint) => value === BigInt.asIntN(64, value);
const NUMBERS: Kind[] = ['integer', 'real', 'decimal'];

/**
 * Finds the type of a column from all of its cells. A known type stands as far as the cells fit it, and where they do
 * not, one that loses nothing takes its place. Text is never taken for a number or a date unless the type says so.
 */
export class OutputColumn {
  private readonly known: Kind | undefined;
  private readonly found = new Set<Kind>();
  /** The most digits before and after the point. */
  private digits = { whole: 1, scale: 0 };
  private fitsDouble = true;
  private hasNanos = false;
  private fitsNanos = true;

  constructor(type?: Layout_ColumnType) {
    if (type && type !== 'COLUMN_TYPE_UNSPECIFIED') this.known = type.toLowerCase() as Kind;
  }

  add(cell: Value): void {
    this.found.add(this.kindOf(cell));
  }

  encoding(): Encoding {
    const kinds = this.found.size > 0 ? [...this.found] : [this.known ?? 'text'];
    const only = (...allowed: Kind[]) => kinds.every((kind) => allowed.includes(kind));
    if (this.known === 'json' || kinds.includes('json')) return JSON_TEXT;
    if (only('boolean')) return { element: { type: 'BOOLEAN' }, stored: Boolean };
    if (only('date') && this.known === 'date') return DATE;
    if (only('time')) return this.timeOfDay();
    const spelled = this.known && SPELLED[this.known];
    if (spelled && only(this.known!)) return spelled;
    if (only('date', 'timestamp') || only('instant')) return this.timestamp(only('instant'));
    if (!only(...NUMBERS)) return TEXT;
    if (only('integer') && this.known !== 'real' && this.known !== 'decimal') return INTEGER;
    const isReal = this.fitsDouble && (this.known !== 'decimal' || this.digits.whole === Infinity);
    return isReal ? DOUBLE : this.decimal();
  }

  private kindOf(cell: Value): Kind {
    const { known } = this;
    if (typeof cell === 'boolean' || (known === 'boolean' && (cell === 0 || cell === 1))) return 'boolean';
    if (typeof cell !== 'string') return /^[[{]/.test(cellText(cell)) ? 'json' : this.numberKind(cellText(cell));
    if (known === 'date' || known === 'timestamp' || known === 'instant') return this.timeKind(cell);
    if (known === 'time') return this.clockKind(cell);
    if (known && SPELLED[known]?.fits(cell)) return known;
    // Protobuf's JSON has a 64-bit integer, NaN and the infinities as text, and a script has a long decimal so.
    if (known === 'integer' && /^(0|-?[1-9]\d*)$/.test(cell)) return this.numberKind(cell);
    if (known === 'decimal' && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(cell)) return this.numberKind(cell);
    if ((known !== 'real' && known !== 'decimal') || !/^(NaN|-?Infinity)$/.test(cell)) return 'text';
    this.digits.whole = Infinity;
    return 'real';
  }

  private numberKind(text: string): Kind {
    const { digits } = this;
    if (/^-?\d{1,15}$/.test(text)) {
      digits.whole = Math.max(digits.whole, text.length);
      return 'integer';
    }
    const decimal = parseDecimal(text);
    if (!decimal) return 'text';
    digits.whole = Math.max(digits.whole, String(decimal.units).replace('-', '').length - decimal.scale);
    digits.scale = Math.max(digits.scale, decimal.scale);
    const isWhole = /^-?\d+$/.test(text);
    // A double can be spelled like a long identifier and still not be that number.
    this.fitsDouble &&= isWhole && this.known !== 'real' ? Number.isSafeInteger(Number(text)) : fitsDouble(text);
    return isWhole && fitsInt64(decimal.units) ? 'integer' : 'real';
  }

  private timeKind(text: string): Kind {
    const time = parseTime(text);
    if (!time) return 'text';
    this.hasNanos ||= time.nanos % NANOS_IN.MICROS !== 0n;
    this.fitsNanos &&= fitsInt64(time.nanos);
    return time.kind;
  }

  private clockKind(text: string): Kind {
    const nanos = parseClock(text);
    if (nanos === undefined) return 'text';
    this.hasNanos ||= nanos % NANOS_IN.MICROS !== 0n;
    return 'time';
  }

  private timeOfDay(): Encoding {
    const unit = this.hasNanos ? 'NANOS' : 'MICROS';
    return {
      element: { type: 'INT64', logical_type: { type: 'TIME', isAdjustedToUTC: false, unit } },
      stored: (cell) => parseClock(cell as string)! / NANOS_IN[unit],
    };
  }

  private timestamp(isAdjustedToUTC: boolean): Encoding {
    if (this.hasNanos && !this.fitsNanos) return TEXT;
    const unit = this.hasNanos ? 'NANOS' : 'MICROS';
    return {
      element: { type: 'INT64', logical_type: { type: 'TIMESTAMP', isAdjustedToUTC, unit } },
      stored: (cell) => parseTime(cell as string)!.nanos / NANOS_IN[unit],
    };
  }

  /** The precision is the most that its width holds, so that files of the same job tend to have the same schema. */
  private decimal(): Encoding {
    const { whole, scale } = this.digits;
    const precision = [38, 76].find((most) => whole + scale <= most);
    if (!precision) return TEXT;
    return {
      element: {
        type: 'FIXED_LEN_BYTE_ARRAY',
        type_length: precision === 38 ? 16 : 32,
        converted_type: 'DECIMAL',
        precision,
        scale,
        logical_type: { type: 'DECIMAL', precision, scale },
      },
      stored: (cell) => unitsAt(parseDecimal(cellText(cell))!, scale),
    };
  }
}

const INTEGER: Encoding = { element: { type: 'INT64' }, stored: (cell) => BigInt(cellText(cell)) };
const DOUBLE: Encoding = { element: { type: 'DOUBLE' }, stored: (cell) => Number(cellText(cell)) };
const TEXT: Encoding = {
  element: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
  stored: cellText,
};
const DATE: Encoding = {
  element: { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } },
  stored: (cell) => Date.parse(cell as string) / DAY_MS,
};
/** With the older annotation too, the library would turn the value into JSON itself, and round its numbers. */
const JSON_TEXT: Encoding = {
  element: { type: 'BYTE_ARRAY', logical_type: { type: 'JSON' } },
  stored: (cell) => Buffer.from(cellJson(cell)),
};

/** The types whose cells are text, and stand for bytes if they are spelled in the one way. */
const SPELLED: Partial<Record<Kind, Encoding & { fits(text: string): boolean }>> = {
  uuid: {
    element: { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, logical_type: { type: 'UUID' } },
    fits: (text) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text),
    stored: cellText,
  },
  base64_bytes: bytesIn('base64'),
  hex_bytes: bytesIn('hex', '\\x'),
  utf8_bytes: bytesIn('utf8'),
};

function bytesIn(spelling: BufferEncoding, prefix = '') {
  const stored = (cell: Value) => Buffer.from(cellText(cell).slice(prefix.length), spelling);
  const fits = (text: string) => prefix + stored(text).toString(spelling) === text;
  return { element: { type: 'BYTE_ARRAY' as const }, stored, fits };
}
