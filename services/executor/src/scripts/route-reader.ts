import type { ScriptBatch_Route } from '#contracts/batch_processor';
import { encodeRow, rowNumber, type EncodedRow } from '#platform/rows/block';
import { holdsOneRow, routedRowsOf } from '#platform/rows/routed';

/** Takes one route's rows out of one batch's results, with a cell for each of the keys. */
export class RouteReader {
  unread: number;
  private readonly index: number;
  private readonly places: number[];
  /** From here on, a result that is a row already is the row that is wanted. */
  private readonly readyFrom: number;

  constructor(
    routes: ScriptBatch_Route[],
    private readonly name: string,
    keys: string[],
  ) {
    this.index = routes.findIndex((route) => route.name === name);
    const { fields, rows, widenedAt } = routes[this.index]!;
    this.unread = rows;
    this.places = keys.map((key) => fields.indexOf(key));
    const inOrder = keys.length === fields.length && this.places.every((place, key) => place === key);
    this.readyFrom = inOrder ? widenedAt + 1 : Infinity;
  }

  read(result: EncodedRow, into: EncodedRow[], offset = 0): void {
    if (holdsOneRow(result)) {
      if (this.name !== '') return;
      if (offset === 0 && rowNumber(result) >= this.readyFrom) {
        this.unread--;
        into.push(result);
        return;
      }
    }
    const { number, line, routed } = routedRowsOf(result);
    for (const { route = this.index, cells } of routed) {
      if (route !== this.index) continue;
      this.unread--;
      into.push(encodeRow({ number: number + offset, line, cells: this.places.map((place) => cells[place] ?? null) }));
    }
  }
}
