import { decodeRow, type EncodedRow, type Row } from '#rows/block';
import { cellOfJson, cellText, type Cell } from '#rows/cell';
import { WHOLE_REPLY } from '#rows/column-limit';
import { memberTexts } from '#rows/exact-json';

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
