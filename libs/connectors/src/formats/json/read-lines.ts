import { Layout } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import { messageOf } from '#platform/errors';
import { quoted } from '#rows/values/value-error';
import { badLine } from '../core/bad-input';
import { Skipped } from '../core/skipped';
import type { InputTable } from '../core/table';
import { linesOf, type Text } from '../core/text';
import { readObjects, type ObjectText } from './read-objects';

export async function readJsonLines(text: Text, { comment = '#' }: Input): Promise<InputTable> {
  const { name, gzipped, encoding } = text;
  let skipped = new Skipped();

  function isRow({ text: line }: ObjectText): boolean {
    const part = line.trim() === '' ? 'blank' : comment && line.startsWith(comment) ? 'comment' : undefined;
    if (part) skipped.add(part);
    return !part;
  }
  async function* texts(): AsyncIterable<ObjectText[]> {
    skipped = new Skipped();
    for await (const lines of linesOf(text)) yield lines.filter(isRow);
  }
  function refusal({ number, text: line }: ObjectText, cause?: unknown): Error {
    if (!cause) return badLine(name, number, `each line must be one JSON object, and ${quoted(line)} is not.`);
    const advice = /^\{(.*\[)?$/.test(line.trim())
      ? ' If the rows are a list inside this object, take it out, as with `jq .data`.'
      : '';
    return badLine(name, number, `each line must be one whole JSON object (${messageOf(cause)}).${advice}`, cause);
  }

  return {
    ...(await readObjects({ name, texts, refusal })),
    layout: () =>
      Layout.create({ format: 'JSON_LINES', gzipped, encoding, hasHeader: true, skipped: skipped.inWords() }),
  };
}
