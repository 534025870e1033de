import type { Layout } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import type { InputRecord } from '#rows/input-blocks';
import { mapEach } from '#platform/map-each';
import { decodeBlock } from '#rows/block';
import type { Cell } from '#rows/cell';

export type { InputRecord };

export interface InputTable {
  /** Unique and not empty. */
  fields: string[];
  /** Pages of bounded size, none of them empty. Can be read once. */
  records: AsyncIterable<InputRecord[]>;
  /** Final once `records` is exhausted. */
  layout(): Layout;
}

export interface TableToWrite {
  fields: string[];
  /** Whether the names get a row of their own. JSON Lines has none either way. */
  header: boolean;
  /** Of the input that the rows come from, with the types of their columns as far as those are known. */
  layout?: Layout;
  /** What separates the values of a CSV file. Default: a comma. */
  delimiter?: string;
  /** The types that the job declares for these fields, and how it says that their values are spelled. */
  settings?: Input;
  /** Starts from the beginning each time. */
  blocks: AsyncIterable<Buffer>;
}

/** What becomes of the cells of a CSV or TSV file that a spreadsheet would run. By default they are guarded. */
export interface FormulaOptions {
  exact?: boolean;
  /** Told how many were guarded, after the last row. */
  onGuarded?: (cells: number) => void;
}

/** The same table, with each page of records passed through `convert`. */
export function mapRecords(table: InputTable, convert: (page: InputRecord[]) => InputRecord[]): InputTable {
  return { ...table, records: mapEach(table.records, convert) };
}

/** The rows of a block in a format that spells each by itself. */
export function spellRows(block: Buffer, spell: (cells: Cell[]) => string): Buffer {
  const texts = decodeBlock(block).map(({ cells }) => spell(cells));
  return Buffer.from(texts.join(''));
}
