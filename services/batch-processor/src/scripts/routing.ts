import type { ScriptBatch_Route } from '#contracts/batch_processor';
import { encodeCells, type EncodedRow } from '#platform/rows/block';
import type { Routed } from './outcomes';
import type { RowLayout } from './sandbox/guest';

/** Where the rows of one layout go. */
interface Placement {
  /** Of their route. */
  index: number;
  /** For each of that route's fields, the index of its key or -1. Undefined if the keys are in that order already. */
  order: number[] | undefined;
}

/** Lays out what one batch routes as cells, and keeps track of the fields that they stand for. See `ScriptBatch`. */
export class Routing {
  readonly routes: ScriptBatch_Route[];
  /** For each route, the place of each field. */
  private readonly fields: Map<string, number>[];
  private readonly placements = new Map<RowLayout, Placement>();

  constructor(
    earlier: ScriptBatch_Route[],
    private readonly columns: string[],
  ) {
    this.routes = earlier.map((route) => ({ ...route, fields: [...route.fields] }));
    this.fields = earlier.map(({ fields }) => new Map(fields.map((field, place) => [field, place])));
  }

  /** The result of one input row. */
  encode(number: number, line: number, routed: Routed[]): EncodedRow {
    let result = `[${number},${line}`;
    for (const { layout, cells } of routed) {
      const { index, order } = this.placements.get(layout) ?? this.place(layout);
      result += `,[${index}${encodeCells(order ? order.map((key) => cells[key]) : cells)}]`;
      this.routes[index]!.rows++;
    }
    return `${result}]`;
  }

  private place(layout: RowLayout): Placement {
    let index = this.routes.findIndex(({ name }) => name === layout.route);
    if (index < 0) index = this.routes.push({ name: layout.route, fields: [], rows: 0 }) - 1;
    const fields = (this.fields[index] ??= new Map());
    for (const key of layout.keys.every((key) => fields.has(key)) ? [] : this.inWrittenOrder(layout.keys)) {
      if (!fields.has(key)) fields.set(key, this.routes[index]!.fields.push(key) - 1);
    }
    const places = layout.keys.map((key) => fields.get(key)!);
    const placement = { index, order: places.every((place, key) => place === key) ? undefined : inverse(places) };
    this.placements.set(layout, placement);
    return placement;
  }

  /** An object lists a key such as "2024" first, wherever it was written. The input knows where it belongs. */
  private inWrittenOrder(keys: string[]): string[] {
    const reordered = keys.some((key) => /^\d+$/.test(key) && this.columns.includes(key));
    return reordered ? [...this.columns.filter((column) => keys.includes(column)), ...keys] : keys;
  }
}

function inverse(places: number[]): number[] {
  const keys: number[] = [];
  places.forEach((place, key) => (keys[place] = key));
  return Array.from(keys, (key) => key ?? -1);
}
