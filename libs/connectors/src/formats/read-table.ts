import type { Input } from '#contracts/job';
import type { InputTable } from './core/table';
import { badInput } from './core/bad-input';
import { readDelimited } from './delimited/read-delimited';
import { readJsonLines } from './json/read-lines';
import { withNulls } from './null-values';
import { openSource, type Source, type SourceFile } from './core/content';
import { openText, type Text } from './core/text';
import { readUnchanged } from './unchanged';
import { readWorkbook } from './xlsx/read-workbook';

export type { SourceFile };

/** How files start that people mistake for a readable one, as Latin-1. */
const FOREIGN_FORMATS = {
  '\xD0\xCF\x11\xE0': 'an .xls workbook, or one with a password',
  'PAR1\x15': 'a Parquet file',
  '%PDF-': 'a PDF document',
  '<?xml': 'an XML document',
  '<!DOCTYPE': 'a web page',
  '<html': 'a web page',
  '\x28\xB5\x2F\xFD': 'compressed with zstd',
  '\xFD7zXZ': 'compressed with xz',
  BZh91AY: 'compressed with bzip2',
};

/**
 * Reads delimited text, JSON Lines or a workbook. The content tells which, since names often lie.
 * @throws InvalidError, here or from `records`, with the line, the cause and the setting that settles it.
 */
export function readTable(file: SourceFile, settings: Input): Promise<InputTable> {
  return readUnchanged(file, async () => {
    const source = await openSource(file);
    if (isWorkbook(source)) return withNulls(file.name, await readWorkbook(source, settings), settings);
    const text = textOf(source, settings);
    if (!settings.allowEmpty) await refuseEmpty(text);
    return readText(text, settings);
  });
}

export function isWorkbook({ start }: Source): boolean {
  return start.startsWith('PK\x03\x04');
}

export function textOf(source: Source, { encoding }: Input): Text {
  refuseForeignFormat(source);
  return openText(source, encoding);
}

export async function readText(text: Text, settings: Input): Promise<InputTable> {
  const read = isJson(text, settings) ? readJsonLines : readDelimited;
  return withNulls(text.name, await read(text, settings), settings);
}

/** An export that fails leaves no bytes, or only what a shell or gzip has put around them. */
async function refuseEmpty(text: Text): Promise<void> {
  if (text.start.trim() !== '') return;
  for await (const passage of text.passages()) if (passage.text.trim() !== '') return;
  throw badInput(
    text.name,
    'it is empty, as after a failed export. If that means no rows, set input.allowEmpty: true.',
  );
}

function refuseForeignFormat({ name, start }: Source): void {
  for (const [signature, format] of Object.entries(FOREIGN_FORMATS)) {
    if (start.startsWith(signature)) throw badInput(name, `this is ${format}. Save it as .csv, .jsonl or .xlsx.`);
  }
}

function isJson({ name, start }: Text, { delimiter }: Input): boolean {
  return /\.(jsonl?|ndjson)(\.gz)?$/i.test(name) || (!delimiter && /^\s*(\[\s*)?\{\s*"/.test(start));
}
