import type { ScriptBatch_Route } from '#contracts/batch_processor';
import { InvalidError } from '#platform/errors';
import type { EncodedRow, Place } from '#rows/block';
import type { Cell } from '#rows/cell';
import { MAX_COLUMNS, tooManyRoutedKeys } from '#rows/column-limit';
import { encodeResult } from '#rows/result';

/** A row that a script has routed. */
export interface Routed {
  route: string;
  keys: string[];
  /** One for each key. */
  cells: Cell[];
}

/** Lays out what one segment routes as cells, and keeps track of the fields that they stand for. See `ScriptBatch`. */
export class Routing {
  readonly routes: ScriptBatch_Route[];
  /** For each route, the place of each field. */
  private readonly places: Map<string, number>[];

  constructor(
    earlier: ScriptBatch_Route[],
    private readonly columns: string[],
  ) {
    this.routes = earlier.map((route) => ({ ...route, fields: [...route.fields] }));
    this.places = earlier.map(({ fields }) => new Map(fields.map((field, place) => [field, place])));
  }

  /** Undefined until a row has been routed to the main output. */
  get main(): ScriptBatch_Route | undefined {
    return this.routes.find(({ name }) => name === '');
  }

  /** The result of an input row that has routed these. */
  encode({ number, line }: Place, routed: Routed[]): EncodedRow {
    const rows = routed.map((row) => {
      const route = this.admit(number, row);
      const places = this.places[route]!;
      const cells: Cell[] = [];
      row.keys.forEach((key, i) => (cells[places.get(key)!] = row.cells[i]!));
      const isOrdinary = routed.length === 1 && row.route === '' && cells.length === places.size && places.size > 0;
      return isOrdinary ? { cells } : { route, cells };
    });
    return encodeResult({ number, line, rows });
  }

  /** The further result for a segment's last row that holds what `drain` routed, or '' if that was nothing. */
  encodeDrained(last: Place, routed: Routed[]): EncodedRow {
    if (routed.length === 0) return '';
    const result = this.encode(last, routed);
    for (const route of this.routes) route.drained = routed.some((row) => row.route === route.name);
    return result;
  }

  /** Counts the row, gives its new keys their places, and returns the index of its route. */
  private admit(number: number, { route: name, keys }: Routed): number {
    let index = this.routes.findIndex((route) => route.name === name);
    if (index < 0) index = this.routes.push({ name, fields: [], rows: 0, drained: false, widenedAt: 0 }) - 1;
    const route = this.routes[index]!;
    const places = (this.places[index] ??= new Map());
    route.rows++;
    if (keys.every((key) => places.has(key))) return index;
    route.widenedAt = number;
    for (const key of this.inWrittenOrder(keys)) if (!places.has(key)) places.set(key, route.fields.push(key) - 1);
    if (places.size > MAX_COLUMNS) throw new InvalidError(tooManyRoutedKeys(name));
    return index;
  }

  /** An object lists a key such as "2024" first, wherever it was written. The input knows where it belongs. */
  private inWrittenOrder(keys: string[]): string[] {
    const listed = Object.keys(Object.fromEntries(keys.map((key) => [key, true])));
    const given = new Set(keys);
    const columns = this.columns.filter((column) => given.has(column));
    return columns.some((column) => /^\d+$/.test(column)) ? [...columns, ...listed] : listed;
  }
}
