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

/** One identifier in a batch: its value for each row, and for each result, which is empty where that lacks it. */
interface Echo {
  sent: string[];
  echoed: string[];
}

/**
 * For each row of a batch, the place of its result, if the results give the rows' identifiers back in another order, as
 * a database's `IN` does. Undefined if nothing speaks against their positions, and "unclear" if some cannot be placed.
 */
export function placesById(ids: SentId[], rows: Rows, results: readonly Fields[]): number[] | 'unclear' | undefined {
  const echoes: Echo[] = [];
  for (const id of ids) {
    const echo = echoOf(id, rows, results);
    if (!echo) continue;
    if (!isMoved(echo) && echo.echoed.every(Boolean) && new Set(echo.echoed).size === rows.length) return undefined;
    echoes.push(echo);
  }
  // The one that tells the most rows apart leads.
  const [leading] = echoes.filter(isMoved).sort((a, b) => new Set(b.sent).size - new Set(a.sent).size);
  return leading && placesOf(leading, echoes, results);
}

/** Undefined unless each value that comes back is that of a row, since the service may have made its own. */
function echoOf({ column, name }: SentId, rows: Rows, results: readonly Fields[]): Echo | undefined {
  const key = Object.keys(results.find((it) => !isGap(it)) ?? {}).find((it) => fold(it) === name);
  if (key === undefined) return undefined;
  const exact = { sent: rows.map((cells) => cellText(cells[column])), echoed: results.map((it) => textOf(it[key])) };
  if (!isMoved(exact) || wereAllSent(exact)) return exact;
  const tidy = { sent: exact.sent.map(tidied), echoed: exact.echoed.map(tidied) };
  return wereAllSent(tidy) ? tidy : undefined;
}

function isMoved({ sent, echoed }: Echo): boolean {
  return echoed.some((id, at) => id && id !== sent[at]);
}

function wereAllSent({ sent, echoed }: Echo): boolean {
  const left = new Map<string, number>();
  for (const id of sent) left.set(id, (left.get(id) ?? 0) + 1);
  for (const id of echoed) if (id) left.set(id, (left.get(id) ?? 0) - 1);
  return [...left.values()].every((count) => count >= 0);
}

/** Services often give an identifier back in lower case, trimmed, or as a number. */
function tidied(id: string): string {
  return id
    .trim()
    .toLowerCase()
    .replace(/^0+(?=\d+$)/, '');
}

function placesOf({ sent, echoed }: Echo, all: Echo[], results: readonly Fields[]): number[] | 'unclear' {
  const waiting = new Map<string, number[]>();
  for (const id of sent) waiting.set(id, []);
  for (const [row, id] of sent.entries()) waiting.get(id)!.push(row);
  const places: number[] = [];
  const unnamed: number[] = [];
  for (const [place, id] of echoed.entries()) {
    if (!id) {
      unnamed.push(place);
      continue;
    }
    // Among rows that share this identifier the other identifiers decide, and failing that the order.
    const sharing = waiting.get(id)!;
    const at = sharing.findIndex((row) => all.every((it) => !it.echoed[place] || it.echoed[place] === it.sent[row]));
    places[sharing.splice(Math.max(at, 0), 1)[0]!] = place;
  }
  if (unnamed.length > 1 && !unnamed.every((place) => isGap(results[place]!))) return 'unclear';
  return sent.map((_, row) => places[row] ?? unnamed.shift()!);
}

function textOf(value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : exactJson(value);
}
