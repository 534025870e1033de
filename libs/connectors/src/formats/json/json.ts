import { decodeBlock } from '#rows/block';
import { objectJson } from '#rows/cell';
import type { Format } from '../core/format';
import type { TableToWrite } from '../core/table';
import { openText } from '../core/text';
import { readJsonLines } from './read-lines';

export const jsonLines: Format = {
  recognizes: (content, { delimiter, encoding }) =>
    /\.(jsonl?|ndjson)(\.gz)?$/i.test(content.name) ||
    (!delimiter && /^\s*(\[\s*)?\{\s*"/.test(openText(content, encoding).start)),
  readText: readJsonLines,
  writers: { '.jsonl': writeLines, '.ndjson': writeLines },
};

async function* writeLines({ fields, blocks }: TableToWrite): AsyncIterable<Uint8Array> {
  for await (const block of blocks) {
    const lines = decodeBlock(block).map(({ cells }) => `${objectJson(fields, cells)}\n`);
    yield Buffer.from(lines.join(''));
  }
}
