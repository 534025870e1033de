import { isSafeNumber } from 'lossless-json';
import type { Convention } from '#contracts/batch_processor';
import { Input, RecordType, Script, type Job, type Variable_Type } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { listed } from '#rows/names';
import { cellText, type Cell } from '#rows/cell';
import { readersFor, ValueError, type Readers } from '#rows/values/readers';
import { quoted } from '#rows/values/value-error';
import { Columns, type Column } from '#rows/columns';
import { InputColumns } from '../../mapping/columns';
import { isBlank, parseJsonCell, typedJson } from '../../mapping/json-types';
import { RowError } from '../../targets/target';

export interface Field extends Column {
  type: Variable_Type;
  nullable: boolean;
  /** Names its convention, since the same column may hold other things in other record types. */
  key: string;
  readers: Readers;
}

/** One shape that rows are given before a script sees them. */
export interface RecordShape {
  /** Empty for the one shape of a job that declares no record types. */
  name: string;
  when: string;
  columns: InputColumns;
  fields: Field[];
}

/** Sorts rows into a job's record types and converts their values. */
export class RecordTypes {
  readonly shapes: RecordShape[];
  /** The column that tells them apart. */
  readonly discriminator: Column | undefined;

  /** @throws InvalidError if the types do not fit the columns. */
  constructor(job: Job, columns: string[], conventions: Record<string, Convention> = {}) {
    const input = job.input ?? Input.create();
    const { recordTypes, recordTypeColumn } = job.script ?? Script.create();
    const declared = Object.entries(recordTypes).sort(([a], [b]) => (a < b ? -1 : 1));
    if (declared.length > 0 && Object.keys(input.types).length > 0) {
      throw new InvalidError('Give only one of input.types and script.recordTypes.');
    }
    if (declared.length > 1 && !recordTypeColumn) {
      throw new InvalidError('Set script.recordTypeColumn to the column that tells the record types apart.');
    }
    if (declared.length === 0) declared.push(['', RecordType.create({ fields: input.types })]);
    else if (recordTypeColumn) {
      this.discriminator = new Columns(columns).get(recordTypeColumn, 'script.recordTypeColumn');
    }
    this.shapes = declared.map(([name, type]) => shapeOf(name, type, columns, input, conventions));
    const twin = this.shapes.find((shape) => shape !== this.shapes.find(({ when }) => when === shape.when));
    if (twin) throw new InvalidError(`script.recordTypes: more than one is for rows with "${twin.when}".`);
  }

  /** Whether a row of the right width reaches the script as it is. */
  get convertsNothing(): boolean {
    return !this.discriminator && this.shapes[0]!.fields.every(({ type }) => type === 'UNSPECIFIED');
  }

  /** Whether some field turns blank text into null. */
  get hasNullables(): boolean {
    return this.shapes.some(({ fields }) => fields.some(({ nullable }) => nullable));
  }

  /** The fields of a row that fits its shape which are blanks, and which the script is handed as null. */
  blanksOf(cells: readonly Cell[]): string[] {
    const isBlankField = ({ index, nullable }: Field) =>
      cells[index] === undefined || (nullable && cells[index] !== null && isBlank(cells[index]));
    return this.shapes[this.classify(cells)]!.fields.filter(isBlankField).map(({ name }) => name);
  }

  /** The index of the row's shape, or -1 if it has none. */
  classify(cells: readonly Cell[]): number {
    if (!this.discriminator) return 0;
    const value = cellText(cells[this.discriminator.index]).trim();
    return this.shapes.findIndex(({ when }) => when === value);
  }

  /** The index of the row's shape, then a value for each of its fields. @throws RowError */
  convert(cells: readonly Cell[]): unknown[] {
    const index = this.classify(cells);
    const shape = this.shapes[index];
    if (!shape) {
      const { name, index } = this.discriminator!;
      const known = listed(this.shapes.map(({ when }) => when));
      throw new RowError('BAD_ROW', `Column "${name}": ${quoted(cells[index] ?? '')} is none of ${known}.`);
    }
    const fitted = shape.columns.fit(shape.name ? unpadded(cells, shape) : cells);
    const record: unknown[] = [index];
    for (const field of shape.fields) record.push(fieldValue(fitted[field.index] ?? null, field));
    if (this.discriminator) record[1 + this.discriminator.index] = shape.when;
    return record;
  }
}

/** A cell as a script sees it. @throws ValueError */
export function scriptValue(cell: Cell, type: Variable_Type, readers: Readers): unknown {
  if (type === 'UNSPECIFIED' && (typeof cell !== 'object' || cell === null)) return cell;
  const json = typedJson(cell, type, readers);
  if (type === 'INTEGER' && !Number.isSafeInteger(Number(json))) {
    throw new ValueError(`${quoted(cell)} is too large for a JavaScript number. Leave it as text.`);
  }
  if (type === 'INTEGER' || type === 'REAL') return Number(json);
  // A number that would lose digits arrives as text.
  return parseJsonCell(json, (digits) => (isSafeNumber(digits) ? Number(digits) : digits));
}

/** A spreadsheet, and so a corrected rejects file, pads the short records of a mixed file to the width of the longest. */
function unpadded(cells: readonly Cell[], { fields }: RecordShape): readonly Cell[] {
  return cells.length > fields.length && cells.slice(fields.length).every(isBlank)
    ? cells.slice(0, fields.length)
    : cells;
}

function fieldValue(cell: Cell, { name, type, nullable, readers }: Field): unknown {
  if (type !== 'UNSPECIFIED' && isBlank(cell)) {
    if (nullable) return null;
    if (type === 'STRING') return cellText(cell);
    throw new RowError('BAD_VALUE', `Column "${name}" is empty. To allow that, list it in a record type's nullable.`);
  }
  try {
    return scriptValue(cell, type, readers);
  } catch (error) {
    throw error instanceof ValueError ? new RowError('BAD_VALUE', `Column "${name}": ${error.message}`) : error;
  }
}

function shapeOf(
  name: string,
  declared: RecordType,
  inputColumns: string[],
  input: Input,
  conventions: Record<string, Convention>,
): RecordShape {
  const where = name ? `script.recordTypes.${name}` : 'input.types';
  const names = declared.columns.length > 0 ? declared.columns : inputColumns;
  if (new Set(names).size < names.length) throw new InvalidError(`${where}.columns has a name twice.`);
  const columns = new InputColumns(names, input.padShortRows);
  const types = new Map(Object.entries(declared.fields).map(([field, type]) => [columns.get(field, where), type]));
  const nullable = declared.nullable.map((field) => columns.get(field, `${where}.nullable`));
  const fields = columns.all.map((column) => {
    const key = name ? `${name}.${column.name}` : column.name;
    const readers = readersFor(input, Object.hasOwn(conventions, key) ? conventions[key] : undefined);
    const type = types.get(column) ?? 'UNSPECIFIED';
    return { ...columns.use(column), key, type, nullable: nullable.includes(column), readers };
  });
  return { name, when: declared.when || name, columns, fields };
}
