import { Layout, type InputFile } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import { emptyTextIsBlank } from '#rows/blanks';
import { jointColumnTypes } from '#rows/column-types';
import { listed } from '#rows/names';
import type { OpenFile } from '../locations/core/location';
import { badInput, badLine } from './core/bad-input';
import type { InputRecord, InputTable } from './core/table';
import { readTable } from './read-table';

const SKIPS_SHOWN = 20;

interface Part {
  name: string;
  table: InputTable;
}

/**
 * Reads files one after another as one table, with the columns in the order of the first. Each file is asked for only
 * once the one before is done with. @throws InvalidError as `readTable` does, and if their columns differ.
 */
export async function readTables(files: AsyncIterable<OpenFile>, settings: Input): Promise<InputTable> {
  const read: (InputFile & { layout: Layout })[] = [];
  async function* filledParts(): AsyncGenerator<Part, undefined> {
    for await (const file of files) {
      const table = await readTable(file, settings);
      // A file with no rows may have no columns either, and then has nothing to disagree with.
      if (table.fields.length > 0) yield { name: file.name, table };
    }
  }
  const parts = filledParts();
  const { value: first } = await parts.next();

  const checkBytes = bytesCheck();
  async function* records(): AsyncIterable<InputRecord[]> {
    try {
      for (let part = first; part; part = (await parts.next()).value) {
        const arrange = arranger(part, first!, settings);
        let rows = 0;
        for await (const page of part.table.records) {
          rows += page.length;
          checkBytes(part, page);
          yield arrange ? page.map(arrange) : page;
        }
        read.push({ name: part.name, rows, layout: part.table.layout() });
      }
    } finally {
      await parts.return(undefined);
    }
  }
  return { fields: first?.table.fields ?? [], records: records(), layout: () => jointLayout(read) };
}

/** Puts a record's cells in the first file's order. Undefined if they are in that order. */
function arranger({ name, table: { fields } }: Part, first: Part, { padShortRows }: Input) {
  const placeOf = new Map(fields.map((field, i) => [field, i]));
  const places = first.table.fields.map((field) => placeOf.get(field));
  if (places.length !== fields.length || places.includes(undefined)) throw otherColumns(name, fields, first);
  if (places.every((place, i) => place === i)) return undefined;

  return ({ line, cells }: InputRecord): InputRecord => {
    if (cells.length < fields.length && !padShortRows) {
      const problem = `the row has too few values to be put in the order of the columns of ${first.name}`;
      throw badLine(name, line, `${problem}. Complete it, or set input.padShortRows.`);
    }
    return {
      line,
      cells: [...places.map((at) => (at! < cells.length ? cells[at!] : '')), ...cells.slice(fields.length)],
    };
  };
}

/** Each Parquet file decides for itself whether its plain bytes are text. One column must not be read in both ways. */
function bytesCheck(): (part: Part, page: InputRecord[]) => void {
  const earlier = new Map<string, { name: string; type: string }>();
  return ({ name, table }, page) => {
    for (const [field, type] of Object.entries(table.layout().columnTypes)) {
      const at = type.endsWith('_BYTES') ? table.fields.indexOf(field) : -1;
      if (at < 0 || !page.some(({ cells }) => cells[at])) continue;
      const other = earlier.get(field) ?? { name, type };
      earlier.set(field, other);
      if (other.type === type) continue;
      const [text, bytes] = type === 'UTF8_BYTES' ? [name, other.name] : [other.name, name];
      throw badInput(
        name,
        `the column "${field}" would be read as text in ${text}, and as base64 in ${bytes}, where it is not UTF-8. ` +
          'Run these files apart, or write the column as text.',
      );
    }
  };
}

function otherColumns(name: string, fields: string[], first: Part): Error {
  const beyond = (these: string[], those: string[]) => these.filter((field) => !those.includes(field));
  const [extra, missing] = [beyond(fields, first.table.fields), beyond(first.table.fields, fields)];
  const differences = [extra.length > 0 && `has ${listed(extra)}`, missing.length > 0 && `lacks ${listed(missing)}`];
  return badInput(
    name,
    `its columns differ from those of ${first.name}: it ${differences.filter(Boolean).join(', and ')}. The files of one input must have the same columns.`,
  );
}

function jointLayout(read: (InputFile & { layout: Layout })[]): Layout {
  const layouts = read.map(({ layout }) => layout);
  // Where formats differ, empty text is a blank if it is one in any of them.
  const leading = layouts.find(emptyTextIsBlank) ?? layouts[0] ?? Layout.create();
  const isOneDialect = layouts.every(({ delimiter }) => delimiter === leading.delimiter);
  const skipped = read.flatMap(({ name, layout }) => layout.skipped.map((part) => `${part} in ${name}`));
  const more = skipped.splice(SKIPS_SHOWN).length;
  return {
    ...leading,
    // Where dialects differ, none can vouch for how numbers are spelled.
    ...(!isOneDialect && { format: 'DELIMITED', delimiter: '' }),
    skipped: more > 0 ? [...skipped, `${more} more such parts`] : skipped,
    columnTypes: jointColumnTypes(layouts),
    files: read.map(({ name, rows }) => ({ name, rows })),
  };
}
