import type { FieldSource } from '#contracts/run';
import { cellText } from '#rows/cell';
import type { Column } from '#rows/columns';
import { exactJson } from '#rows/exact-json';
import { fold } from '#rows/names';
import type { Fields } from '../../targets/answer';
import type { Rows } from '../../targets/protocol';
import { isGap } from './pairing';

/** The name of what tells one item from another, such as `id`, `orderId` or `user_email`, but not `paid`. */
const IDENTIFIER = /(^|[_\W])(id|uuid|key|sku|email|url)s?$/i;

/** A column that is sent as an identifier, and the name, folded, under which a result may give it back. */
export interface SentId {
  column: number;
  name: string;
}

export function sentIds(columns: readonly Column[], mapping: FieldSource[]): SentId[] {
  return mapping.flatMap(({ field, source }) => {
    const column = columns.find(({ name }) => source === `column "${name}"`);
    const name = field.replace(/\[0\]$/, '').replace(/.*\./, '');
    // The items of a list `ids` come back as `id`.
    return column && IDENTIFIER.test(name.replaceAll(/(?<=[a-z])(?=[A-Z])/g, '_'))
      ? { column: column.index, name: fold(name).replace(/s$/, '') }
      : [];
  });
}

/**
 * For each row of a batch, the place of its result, if the results give the rows' identifiers back in another order, as
 * a database's `IN` does. Undefined if nothing speaks against their positions, and "unclear" if some cannot be placed.
 */
export function placesById(ids: SentId[], rows: Rows, results: readonly Fields[]): number[] | 'unclear' | undefined {
  let found: number[] | 'unclear' | undefined;
  for (const { column, name } of ids) {
    const key = Object.keys(results.find((it) => !isGap(it)) ?? {}).find((it) => fold(it) === name);
    if (key === undefined) continue;
    const sent = rows.map((cells) => cellText(cells[column]));
    const echoed = results.map((result) => textOf(result[key]));
    if (echoed.some((id, at) => id && id !== sent[at])) found ??= placesOf(sent, echoed, results);
    else if (echoed.every(Boolean) && new Set(echoed).size === rows.length) return undefined;
  }
  return found;
}

/** Undefined unless each result's identifier is that of a row, since the service may have made its own. */
function placesOf(sent: string[], echoed: string[], results: readonly Fields[]): number[] | 'unclear' | undefined {
  const waiting = new Map<string, number[]>();
  for (const id of sent) waiting.set(id, []);
  for (const [row, id] of sent.entries()) waiting.get(id)!.push(row);
  const places: number[] = [];
  const unnamed: number[] = [];
  for (const [place, id] of echoed.entries()) {
    const row = id ? waiting.get(id)?.shift() : undefined;
    if (row !== undefined) places[row] = place;
    else if (id) return undefined;
    else unnamed.push(place);
  }
  if (unnamed.length > 1 && !unnamed.every((place) => isGap(results[place]!))) return 'unclear';
  return sent.map((_, row) => places[row] ?? unnamed.shift()!);
}

function textOf(value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : exactJson(value);
}
