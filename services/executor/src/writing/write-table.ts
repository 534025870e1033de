import { outputFormat } from '#platform/files/output-format';
import { decodeBlock } from '#platform/rows/block';
import { objectJson } from '#platform/rows/cell';
import { gzip } from './compression';
import { delimitedBytes } from './delimited';
import { workbookBytes } from './workbook';

export interface TableToWrite {
  fields: string[];
  /** Whether the names get a row of their own. JSON Lines has none either way. */
  header: boolean;
  blocks: AsyncIterable<Buffer>;
}

type Writer = (table: TableToWrite, name: string) => AsyncIterable<Uint8Array>;

const csv: Writer = (table) => delimitedBytes(table, ',');
const tsv: Writer = (table) => delimitedBytes(table, '\t');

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

async function* jsonLines({ fields, blocks }: TableToWrite): AsyncIterable<Uint8Array> {
  for await (const block of blocks) {
    yield Buffer.from(
      decodeBlock(block)
        .map(({ cells }) => `${objectJson(fields, cells)}\n`)
        .join(''),
    );
  }
}
