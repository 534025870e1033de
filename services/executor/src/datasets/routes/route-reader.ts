import type { ScriptBatch_Route } from '#contracts/batch_processor';
import { encodeRow, firstRowOf, joinBlock, splitBlock, type EncodedRow } from '#rows/block';
import { decodeResult, hasOnlyOrdinaryRows, isOrdinaryRow } from '#rows/result';

/** Sparse rows grow when they are given all their cells, so they leave in blocks of about this many. */
const BLOCK_CELLS = 200_000;

/** Takes one route's rows out of one segment's results, with a cell for each of the keys. */
export class RouteReader {
  private readonly index: number;
  private readonly places: number[];
  /** In blocks that start after this row, a result in the form of an ordinary row has the right cells as it is. */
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

  /** From a block of results to blocks of rows, which may be empty. */
  *read(results: Buffer): Generator<Buffer> {
    const isReady = firstRowOf(results) > this.readyAfter;
    if (isReady && hasOnlyOrdinaryRows(results)) return yield results;
    const rows: EncodedRow[] = [];
    for (const result of splitBlock(results)) {
      const isOneRow = isOrdinaryRow(result);
      if (isOneRow && isReady) rows.push(result);
      else if (!isOneRow || this.name === '') yield* this.addRows(result, rows);
    }
    yield joinBlock(rows);
  }

  *readDrained(result: EncodedRow, offset: number): Generator<Buffer> {
    const rows: EncodedRow[] = [];
    yield* this.addRows(result, rows, offset);
    yield joinBlock(rows);
  }

  /** Adds to `rows`, and empties them into a block whenever there are enough. */
  private *addRows(result: EncodedRow, rows: EncodedRow[], offset = 0): Generator<Buffer> {
    const { number, line, rows: routed } = decodeResult(result);
    for (const { route, cells } of routed) {
      if (route === undefined ? this.name !== '' : route !== this.index) continue;
      rows.push(encodeRow({ number: number + offset, line, cells: this.places.map((place) => cells[place]) }));
      if (rows.length * this.places.length >= BLOCK_CELLS) yield joinBlock(rows.splice(0));
    }
  }
}
