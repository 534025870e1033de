import { extname } from 'node:path';
import { InvalidError } from '#platform/errors';
import { objectJson, type Cell } from '#platform/rows/cell';
import { gzip } from './compression';
import { delimitedText } from './delimited';
import { workbookBytes } from './workbook';

export interface TableToWrite {
  fields: string[];
  /** Whether the names get a row of their own. JSON Lines has none either way. */
  header: boolean;
  rows: AsyncIterable<Cell[][]>;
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

/** Endings that promise some other format, so that CSV under such a name would mislead. */
const FOREIGN_ENDING =
  /^\.(xls[mb]?|ods|numbers|json|xml|html?|ya?ml|pdf|docx?|parquet|avro|orc|arrow|feather|sql|sqlite3?|db|zip|tar|tgz|gz|bz2|xz|zst|7z)$/;

/** @throws InvalidError when the name's ending stands for a format that cannot be written. */
export function checkOutputName(name: string): void {
  writerFor(name);
}

/**
 * The bytes of a file in the format that its name's ending stands for, by default CSV. Rows are pulled only as fast
 * as bytes are taken, and the same rows give the same bytes however they are batched.
 */
export function writeTable(name: string, table: TableToWrite): AsyncIterable<Uint8Array> {
  return writerFor(name)(table, name);
}

function writerFor(name: string): Writer {
  const gzipped = /\.gz$/i.test(name);
  const ending = extname(gzipped ? name.slice(0, -'.gz'.length) : name).toLowerCase();
  if (FOREIGN_ENDING.test(ending)) {
    const instead = ending === '.json' ? '.jsonl, for one JSON object on each line' : '.csv, .tsv, .jsonl or .xlsx';
    throw new InvalidError(`${name}: ${ending} files cannot be written. End the name in ${instead}.`);
  }
  if (gzipped && ending === '.xlsx') {
    throw new InvalidError(`${name}: a workbook is compressed already. End the name in .xlsx.`);
  }
  const writer = WRITERS[ending] ?? csv;
  return gzipped ? (table) => gzip(writer(table, name)) : writer;
}

async function* jsonLinesText({ fields, rows }: TableToWrite): AsyncIterable<string> {
  for await (const batch of rows) yield batch.map((cells) => `${objectJson(fields, cells)}\n`).join('');
}

async function* utf8(texts: AsyncIterable<string>): AsyncIterable<Uint8Array> {
  for await (const text of texts) if (text) yield Buffer.from(text);
}
