import { parse as parseExactly } from 'lossless-json';
import { Layout } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import { messageOf } from '#platform/errors';
import { cellOf } from '#rows/cell';
import { badLine, excerpt } from '../core/bad-input';
import { uniqueNames } from '../core/field-names';
import { checkColumnCount, paddableBatches } from '../core/limits';
import type { Line } from '../core/passages';
import type { InputRecord, InputTable } from '../core/table';
import { Skipped } from '../core/skipped';
import { linesOf, type Text } from '../core/text';

/** A number that a double might spell differently. Lines without one can take the much faster `JSON.parse`. */
const FRAGILE_NUMBER = /[:,[]\s*(?:-0|-?(?:[\d.]{16}|\d+\.\d*0(?!\d)|[\d.]+[eE]|0\.0{6}))/;

/** Reads the file twice, because its last line may bring a new key. */
export async function readJsonLines(text: Text, { comment = '#' }: Input): Promise<InputTable> {
  const { name, gzipped, encoding } = text;
  const skipped = new Skipped();
  const isBlank = (line: Line) => line.text.trim() === '';
  const isRow = (line: Line) => !isBlank(line) && !(comment && line.text.startsWith(comment));

  const seen = new Set<string>();
  for await (const lines of linesOf(text)) {
    for (const line of lines) {
      if (isRow(line)) addKeys(name, line, seen);
      else skipped.add(isBlank(line) ? 'blank' : 'comment');
    }
  }
  const keys = [...seen];

  const recordOf = (line: Line): InputRecord => {
    const object = objectOf(name, line, FRAGILE_NUMBER.test(line.text) ? parseExactly : JSON.parse);
    return {
      line: line.number,
      cells: keys.map((key) => (Object.hasOwn(object, key) ? cellOf(object[key]) : undefined)),
    };
  };
  async function* records(): AsyncIterable<InputRecord[]> {
    for await (const lines of linesOf(text)) {
      for (const batch of paddableBatches(lines.filter(isRow), keys.length)) yield batch.map(recordOf);
    }
  }

  return {
    fields: uniqueNames(keys),
    records: records(),
    layout: () =>
      Layout.create({ format: 'JSON_LINES', gzipped, encoding, hasHeader: true, skipped: skipped.inWords() }),
  };
}

function addKeys(name: string, line: Line, seen: Set<string>): void {
  const added = Object.keys(objectOf(name, line, JSON.parse)).filter((key) => !seen.has(key));
  checkColumnCount(name, line.number, seen.size + added.length);
  // JavaScript lists keys such as "2024" first, wherever the line has them.
  if (/^\d+$/.test(added[0] ?? '')) {
    const places = new Map(added.map((key) => [key, line.text.indexOf(`${JSON.stringify(key)}:`)]));
    added.sort((a, b) => places.get(a)! - places.get(b)!);
  }
  for (const key of added) seen.add(key);
}

function objectOf(name: string, { number, text }: Line, parse: (json: string) => unknown): Record<string, unknown> {
  if (!text.trimStart().startsWith('{')) {
    const advice = text.trimStart().startsWith('[') ? ` \`jq -c '.[]'\` turns an array into such lines.` : '';
    throw badLine(name, number, `each line must be one JSON object, and ${excerpt(text)} is not.${advice}`);
  }
  try {
    return parse(text) as Record<string, unknown>;
  } catch (error) {
    throw badLine(name, number, `each line must be one whole JSON object (${messageOf(error)}).`, error);
  }
}
