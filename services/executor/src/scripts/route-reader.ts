import type { ScriptBatch_Route } from '#contracts/batch_processor';
import { encodeRow, firstRowOf, joinBlock, splitBlock, type EncodedRow } from '#platform/rows/block';
import { holdsOneRow, routedRowsOf } from '#platform/rows/routed';

/** Takes one route's rows out of one batch's results, with a cell for each of the keys. */
export class RouteReader {
  private readonly index: number;
  private readonly places: number[];
  /** In the blocks that start after this row, a result that is an ordinary row is just the row that is wanted. */
  private readonly readyAfter: number;

  constructor(
    routes: ScriptBatch_Route[],
    private readonly name: string,
    keys: string[],
  ) {
    this.index = routes.findIndex((route) => route.name === name);
    const { fields, widenedAt } = routes[this.index]!;
    const places = new Map(fields.map((field, place) => [field, place]));
    this.places = keys.map((key) => places.get(key) ?? -1);
    const inOrder = keys.length === fields.length && this.places.every((place, key) => place === key);
    this.readyAfter = name === '' && inOrder ? widenedAt : Infinity;
  }

  /** From a block of results to a block of rows, which may be empty. */
  read(results: Buffer): Buffer {
    const isReady = firstRowOf(results) > this.readyAfter;
    if (isReady && !results.includes(']]')) return results;
    const rows: EncodedRow[] = [];
    for (const result of splitBlock(results)) {
      if (!holdsOneRow(result)) this.addRows(result, rows);
      else if (isReady) rows.push(result);
      else if (this.name === '') this.addRows(result, rows);
    }
    return joinBlock(rows);
  }

  readDrained(result: EncodedRow, offset: number): Buffer {
    const rows: EncodedRow[] = [];
    this.addRows(result, rows, offset);
    return joinBlock(rows);
  }

  private addRows(result: EncodedRow, rows: EncodedRow[], offset = 0): void {
    const { number, line, routed } = routedRowsOf(result);
    for (const { route, cells } of routed) {
      if (route === undefined ? this.name !== '' : route !== this.index) continue;
      rows.push(encodeRow({ number: number + offset, line, cells: this.places.map((place) => cells[place]) }));
    }
  }
}
