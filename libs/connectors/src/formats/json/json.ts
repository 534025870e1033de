import type { Input } from '#contracts/job';
import { objectJson } from '#rows/cell';
import type { Content } from '../core/content';
import type { Format } from '../core/format';
import { spellRows, type TableToWrite } from '../core/table';
import { openText } from '../core/text';
import { readJsonArray } from './read-array';
import { readJsonLines } from './read-lines';

export const jsonArray: Format = {
  name: 'JSON_ARRAY',
  title: 'JSON array',
  recognizes: (content, settings) =>
    isJson(content, settings) && /^\s*\[/.test(openText(content, settings.encoding).start),
  read: readJsonArray,
  writers: { '.json': writeArray },
};

export const jsonLines: Format = {
  name: 'JSON_LINES',
  title: 'JSON Lines',
  recognizes: isJson,
  readText: readJsonLines,
  writers: { '.jsonl': writeLines, '.ndjson': writeLines },
};

function isJson(content: Content, { delimiter, encoding }: Input): boolean {
  if (/\.(jsonl?|ndjson)(\.gz)?$/i.test(content.name)) return true;
  return !delimiter && /^\s*((\[\s*)?\{\s*"|\[\s*(\{\s*\}|\]\s*$))/.test(openText(content, encoding).start);
}

async function* writeLines({ fields, blocks }: TableToWrite): AsyncIterable<Uint8Array> {
  for await (const block of blocks) yield spellRows(block, (cells) => `${objectJson(fields, cells)}\n`);
}

/** One object on each line. */
async function* writeArray({ fields, blocks }: TableToWrite): AsyncIterable<Uint8Array> {
  let rows = 0;
  for await (const block of blocks) {
    yield spellRows(block, (cells) => `${rows++ ? ',' : '['}\n${objectJson(fields, cells)}`);
  }
  yield Buffer.from(rows ? '\n]\n' : '[]\n');
}
