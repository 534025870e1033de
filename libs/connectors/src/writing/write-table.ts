import { outputFormat } from '#platform/files/output-format';
import { decodeBlock } from '#rows/block';
import { objectJson } from '#rows/cell';
import { gzip } from './compression';
import { delimitedBytes } from './delimited';
import { workbookBytes } from './workbook';

export interface TableToWrite {
  fields: string[];
  /** Whether the names get a row of their own. JSON Lines has none either way. */
  header: boolean;
  blocks: AsyncIterable<Buffer>;
}

/** What becomes of the cells of a CSV or TSV file that a spreadsheet would run. By default they are guarded. */
export interface FormulaOptions {
  exact?: boolean;
  /** Told how many were guarded, after the last row. */
  onGuarded?: (cells: number) => void;
}

type Writer = (table: TableToWrite, name: string, formulas: FormulaOptions) => AsyncIterable<Uint8Array>;

const csv: Writer = (table, _, formulas) => delimitedBytes(table, ',', formulas);
const tsv: Writer = (table, _, formulas) => delimitedBytes(table, '\t', formulas);

const WRITERS: Record<string, Writer> = {
  '.tsv': tsv,
  '.tab': tsv,
  '.jsonl': jsonLines,
  '.ndjson': jsonLines,
  '.xlsx': workbookBytes,
};

/**
 * The bytes of a file in the format that its name's ending stands for, by default CSV. Rows are pulled only as fast
 * as bytes are taken, and the same rows give the same bytes however they are batched.
 */
export function writeTable(
  name: string,
  table: TableToWrite,
  formulas: FormulaOptions = {},
): AsyncIterable<Uint8Array> {
  const { ending, gzipped } = outputFormat(name);
  const bytes = (WRITERS[ending] ?? csv)(table, name, formulas);
  return gzipped ? gzip(bytes) : bytes;
}

async function* jsonLines({ fields, blocks }: TableToWrite): AsyncIterable<Uint8Array> {
  for await (const block of blocks) {
    yield Buffer.from(
      decodeBlock(block)
        .map(({ cells }) => `${objectJson(fields, cells)}\n`)
        .join(''),
    );
  }
}
