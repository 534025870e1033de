import { Layout } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import { messageOf } from '#platform/errors';
import { quoted } from '#rows/values/value-error';
import { badLine } from '../core/bad-input';
import type { Content } from '../core/content';
import { mapRecords, type InputTable } from '../core/table';
import { decode, openText } from '../core/text';
import { ArrayItems } from './array-items';
import { readObjects, type ObjectText } from './read-objects';

/** Where objects share a line, lines cannot tell rows apart, and a row's line is its place in the array. */
export async function readJsonArray(content: Content, settings: Input): Promise<InputTable> {
  const { name, gzipped, encoding } = openText(content, settings.encoding);
  let shareLines = false;

  async function* texts(): AsyncIterable<ObjectText[]> {
    const items = new ArrayItems(name);
    let previous = 0;
    for await (const piece of decode(content, encoding, 1)) {
      const objects = items.take(piece);
      for (const { number } of objects) [shareLines, previous] = [shareLines || number === previous, number];
      yield objects;
    }
    items.finish();
  }
  const refusal = ({ number, text }: ObjectText, cause?: unknown) =>
    badLine(
      name,
      number,
      `the object that starts with ${quoted(text)} is not valid JSON (${messageOf(cause)}).`,
      cause,
    );

  const layout = () => Layout.create({ format: 'JSON_ARRAY', gzipped, encoding, hasHeader: true });
  const table = { ...(await readObjects({ name, texts, refusal })), layout };
  let place = 0;
  return shareLines ? mapRecords(table, (page) => page.map(({ cells }) => ({ line: ++place, cells }))) : table;
}
