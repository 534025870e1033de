import type { Input } from '#contracts/job';
import type { OpenFile } from '../locations/core/location';
import { badInput } from './core/bad-input';
import { openContent, type Content } from './core/content';
import type { Format } from './core/format';
import type { InputRecord, InputTable } from './core/table';
import { linesOf, openText, type Text } from './core/text';
import { FORMATS } from './formats';
import { withNulls } from './null-values';

/** @throws InvalidError, here or from `records`, with the line, the cause and the setting that settles it. */
export function readTable(file: OpenFile, settings: Input): Promise<InputTable> {
  return readUnchanged(file, async () => {
    const content = await openContent(file);
    const format = formatOf(content, settings);
    if ('read' in format) return withNulls(file.name, await format.read(content, settings), settings);
    const text = openText(content, settings.encoding);
    if (!settings.allowEmpty) await refuseEmpty(text);
    return withNulls(file.name, await format.readText(text, settings), settings);
  });
}

export function formatOf(content: Content, settings: Input): Format {
  return FORMATS.find((format) => format.recognizes(content, settings))!;
}

/** An export that fails leaves no bytes, or only what a shell or gzip has put around them. */
async function refuseEmpty(text: Text): Promise<void> {
  if (text.start.trim() !== '') return;
  for await (const lines of linesOf(text)) if (lines.some((line) => line.text.trim() !== '')) return;
  throw badInput(
    text.name,
    'it is empty, as after a failed export. If that means no rows, set input.allowEmpty: true.',
  );
}

/**
 * Reads a table, and refuses it if its file was written to meanwhile, since its rows may then be of two versions.
 * This refusal replaces any other error, which the change may have caused. A file that was replaced by a rename
 * is not written to, and is read to its end as it was.
 */
async function readUnchanged(file: OpenFile, read: () => Promise<InputTable>): Promise<InputTable> {
  const before = await file.stat();
  async function check(): Promise<void> {
    const now = await file.stat();
    if (now.size === before.size && now.mtimeMs === before.mtimeMs) return;
    throw badInput(file.name, 'the file changed while it was being read. Try again once it is completely written.');
  }

  const table = await read().catch(async (error: unknown) => {
    await check();
    throw error;
  });
  async function* records(): AsyncIterable<InputRecord[]> {
    try {
      yield* table.records;
    } finally {
      await check();
    }
  }
  return { ...table, records: records() };
}
