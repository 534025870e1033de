import type { Layout } from '#contracts/dataset';
import type { Variable_Type } from '#contracts/job';
import { fold } from '#rows/names';
import { decodeRow } from '#rows/block';
import type { Cell } from '#rows/cell';
import { dateReadings } from '#rows/values/date-spellings';
import { settingsOf, type Settings } from '#rows/values/settings';
import type { CreatedKind } from '#connectors/databases/driver/tables';
import type { Destination, Load } from './load';
import type { Filler } from './fillers';

const DECLARED: Record<Variable_Type, CreatedKind | undefined> = {
  UNSPECIFIED: undefined,
  STRING: 'text',
  INTEGER: 'integer',
  REAL: 'real',
  LOGICAL: 'boolean',
  DATE_TIME: 'timestamp',
  VARIANT: 'json',
};
const CREATED_AS_TEXT = /^(TIME|UUID|\w+_BYTES)$/;
/** In each list, a kind holds the values of those before it. */
const WIDENINGS: CreatedKind[][] = [
  ['integer', 'real', 'decimal'],
  ['date', 'timestamp'],
];

/** What the cells so far say that a column must be. */
interface Guess {
  kind(): CreatedKind;
  isFinal(): boolean;
  add(cell: NonNullable<Cell>): void;
}

/** The kind of a new column for each filler. Text is never taken for a number or a date, since 01234 may be a postcode. */
export async function kindsOf({ source }: Load, { rows }: Destination, fillers: Filler[]): Promise<CreatedKind[]> {
  const types = new Map(Object.entries(source.input.types).map(([name, type]) => [fold(name), DECLARED[type]]));
  const settings = settingsOf(source.input);
  const guesses = fillers.map(({ column, field }) => {
    const declared = types.get(fold(column)) ?? (field && types.get(fold(field.name)));
    return declared ? asDeclared(declared, settings) : byCells(field && originalKind(source.layout, field.name));
  });

  for await (const page of rows?.() ?? []) {
    const decoded = page.map(decodeRow);
    for (const [i, guess] of guesses.entries()) {
      for (let at = 0; at < decoded.length && !guess.isFinal(); at++) {
        const cell = fillers[i]!.read(decoded[at]!.cells);
        if (cell !== null && cell !== undefined && cell !== '') guess.add(cell);
      }
    }
    if (guesses.every((guess) => guess.isFinal())) break;
  }
  return guesses.map((guess) => guess.kind());
}

function originalKind({ columnTypes }: Layout, field: string): CreatedKind | undefined {
  const type = Object.hasOwn(columnTypes, field) ? columnTypes[field]! : undefined;
  return !type || CREATED_AS_TEXT.test(type) ? undefined : (type.toLowerCase() as CreatedKind);
}

/** A time has a zone if the job or a value names one. */
function asDeclared(declared: CreatedKind, { dateFormat, timeZone }: Settings): Guess {
  let kind = declared === 'timestamp' && timeZone ? 'instant' : declared;
  return {
    kind: () => kind,
    isFinal: () => kind !== 'timestamp',
    add(cell) {
      if (typeof cell === 'string' && dateFormat.readings(cell)?.time?.offset !== undefined) kind = 'instant';
    },
  };
}

/** The original kind stands as far as the cells fit it, since later loads may bring values that these rows lack. */
function byCells(original: CreatedKind | undefined): Guess {
  let found: CreatedKind | undefined;
  return {
    kind: () => (found && original ? wider(found, original) : undefined) ?? found ?? original ?? 'text',
    isFinal: () => found === 'text',
    add(cell) {
      const kind = kindOf(cell, original);
      found = wider(found ?? kind, kind) ?? 'text';
    },
  };
}

function kindOf(cell: NonNullable<Cell>, original: CreatedKind | undefined): CreatedKind {
  if (typeof cell === 'string') {
    return original === 'date' || original === 'timestamp' || original === 'instant' ? timeKindOf(cell) : 'text';
  }
  if (typeof cell === 'boolean' || (original === 'boolean' && (cell === 0 || cell === 1))) return 'boolean';
  if (typeof cell === 'number') return Number.isSafeInteger(cell) ? 'integer' : 'real';
  if (original === 'json' || !/^[-\d]/.test(cell.json)) return 'json';
  if (/^-?\d{1,19}$/.test(cell.json) && BigInt(cell.json) === BigInt.asIntN(64, BigInt(cell.json))) return 'integer';
  return original === 'real' ? 'real' : 'decimal';
}

/** SQLite and spreadsheets let a column of dates hold anything, and PostgreSQL has `infinity`. */
function timeKindOf(text: string): CreatedKind {
  const readings = /^\d{4}-/.test(text) && dateReadings(text);
  if (!readings) return 'text';
  if (!readings.time) return 'date';
  return readings.time.offset === undefined ? 'timestamp' : 'instant';
}

/** The one of the two that holds the values of both, if either does. */
function wider(one: CreatedKind, other: CreatedKind): CreatedKind | undefined {
  if (one === other) return one;
  const kinds = WIDENINGS.find((it) => it.includes(one) && it.includes(other));
  return kinds?.findLast((kind) => kind === one || kind === other);
}
