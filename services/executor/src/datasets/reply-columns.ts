import { decodeRow, type EncodedRow, type Row } from '#rows/block';
import { cellOfJson, cellText, type Cell } from '#rows/cell';
import { MAX_COLUMNS, WHOLE_REPLY } from '#rows/column-limit';
import { memberTexts } from '#rows/exact-json';

/**
 * The keys of the replies in an open-ended output, whose rows have these fields and then the reply as JSON. They come in
 * the order of the rows, not of the calls, so they do not depend on timing. Undefined if they are too many for columns.
 */
export async function replyKeys(pages: AsyncIterable<EncodedRow[]>, fields: string[]): Promise<string[] | undefined> {
  const keys = new Set<string>();
  for await (const rows of pages) {
    for (const row of rows) for (const key of memberTexts(cellText(decodeRow(row).cells.at(-1))).keys()) keys.add(key);
    if (fields.length + keys.size > MAX_COLUMNS) return undefined;
  }
  return [...keys];
}

/** Gives a row a cell for each of these keys in place of its reply. `WHOLE_REPLY` stands for the reply itself. */
export function replySpreader(keys: string[]): (encoded: EncodedRow) => Row {
  const places = new Map(keys.map((key, place) => [key, place]));
  const placeOfWhole = places.get(WHOLE_REPLY);
  return (encoded) => {
    const row = decodeRow(encoded);
    const reply = row.cells.pop();
    const spread = Array<Cell>(keys.length).fill(undefined);
    if (placeOfWhole !== undefined) spread[placeOfWhole] = reply;
    for (const [key, json] of memberTexts(cellText(reply))) {
      const place = places.get(key);
      if (place !== undefined) spread[place] = cellOfJson(json);
    }
    return { ...row, cells: row.cells.concat(spread) };
  };
}
