import { parse as parseExactly } from 'lossless-json';
import { cellOf } from '#rows/cell';
import { memberTexts } from '#rows/exact-json';
import { uniqueNames } from '../core/field-names';
import { checkColumnCount, paddablePages } from '../core/limits';
import type { InputRecord, InputTable } from '../core/table';

/** The text of what should be one JSON object, and the line on which it starts. */
export interface ObjectText {
  number: number;
  text: string;
}

export interface Objects {
  name: string;
  /** Starts from the beginning each time. */
  texts(): AsyncIterable<ObjectText[]>;
  /** The error for a text that is no object, or that cannot be parsed. */
  refusal(object: ObjectText, cause?: unknown): Error;
}

/** A number that a double might spell differently. Objects without one can take the much faster `JSON.parse`. */
const FRAGILE_NUMBER = /[:,[]\s*(?:-0|-?(?:[\d.]{16}|\d+\.\d*0(?!\d)|[\d.]+[eE]|0\.0{6}))/;

/** Goes through the objects twice, because the last one may bring a new key. */
export async function readObjects(objects: Objects): Promise<Omit<InputTable, 'layout'>> {
  const seen = new Set<string>();
  for await (const texts of objects.texts()) for (const object of texts) addKeys(objects, object, seen);
  const keys = [...seen];

  const recordOf = (object: ObjectText): InputRecord => {
    const members = parsed(objects, object, FRAGILE_NUMBER.test(object.text) ? parseExactly : JSON.parse);
    return {
      line: object.number,
      cells: keys.map((key) => (Object.hasOwn(members, key) ? cellOf(members[key]) : undefined)),
    };
  };
  async function* records(): AsyncIterable<InputRecord[]> {
    for await (const texts of objects.texts()) {
      for (const page of paddablePages(texts, keys.length)) yield page.map(recordOf);
    }
  }
  return { fields: uniqueNames(keys), records: records() };
}

function addKeys(objects: Objects, object: ObjectText, seen: Set<string>): void {
  const added = Object.keys(parsed(objects, object, JSON.parse)).filter((key) => !seen.has(key));
  checkColumnCount(objects.name, object.number, seen.size + added.length);
  // JavaScript lists keys such as "2024" first, wherever the text has them.
  const inOrder = /^\d+$/.test(added[0] ?? '') ? memberTexts(object.text).keys() : added;
  for (const key of inOrder) seen.add(key);
}

function parsed(objects: Objects, object: ObjectText, parse: (json: string) => unknown): Record<string, unknown> {
  if (!object.text.trimStart().startsWith('{')) throw objects.refusal(object);
  try {
    return parse(object.text) as Record<string, unknown>;
  } catch (error) {
    throw objects.refusal(object, error);
  }
}
