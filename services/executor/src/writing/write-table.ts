import { outputFormat } from '#platform/files/output-format';
import { decodeRow, type EncodedRow } from '#platform/rows/block';
import { objectJson } from '#platform/rows/cell';
import { gzip } from './compression';
import { delimitedText } from './delimited';
import { workbookBytes } from './workbook';

export interface TableToWrite {
  fields: string[];
  /** Whether the names get a row of their own. JSON Lines has none either way. */
  header: boolean;
  rows: AsyncIterable<EncodedRow[]>;
}

type Writer = (table: TableToWrite, name: string) => AsyncIterable<Uint8Array>;

const csv: Writer = (table) => utf8(delimitedText(table, ','));
const tsv: Writer = (table) => utf8(delimitedText(table, '\t'));
const jsonLines: Writer = (table) => utf8(jsonLinesText(table));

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
export function writeTable(name: string, table: TableToWrite): AsyncIterable<Uint8Array> {
  const { ending, gzipped } = outputFormat(name);
  const bytes = (WRITERS[ending] ?? csv)(table, name);
  return gzipped ? gzip(bytes) : bytes;
}

async function* jsonLinesText({ fields, rows }: TableToWrite): AsyncIterable<string> {
  for await (const page of rows) yield page.map((row) => `${objectJson(fields, decodeRow(row).cells)}\n`).join('');
}

async function* utf8(texts: AsyncIterable<string>): AsyncIterable<Uint8Array> {
  for await (const text of texts) if (text) yield Buffer.from(text);
}
