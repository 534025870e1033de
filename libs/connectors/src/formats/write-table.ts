import { outputFormat } from './output-format';
import { decodeBlock } from '#rows/block';
import { objectJson } from '#rows/cell';
import type { FormulaOptions, TableToWrite } from './core/table';
import { gzip } from './core/compression';
import { delimitedBytes } from './delimited/write-delimited';
import { workbookBytes } from './xlsx/write-workbook';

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
