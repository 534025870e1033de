import type { ScriptBatch_Route } from '#contracts/batch_processor';
import type { Cell } from '#platform/rows/cell';
import type { Routed } from './outcomes';

/** Lays out what one batch routes as cells, and keeps track of the fields that they stand for. See `ScriptBatch`. */
export class Routing {
  readonly routes: ScriptBatch_Route[];
  private readonly places = new Map<string, { index: number; route: ScriptBatch_Route; fields: Map<string, number> }>();

  constructor(
    earlier: ScriptBatch_Route[],
    private readonly columns: string[],
  ) {
    this.routes = [];
    for (const route of structuredClone(earlier)) this.open(route);
  }

  /** The result of one input row. */
  encode(number: number, line: number, routed: Routed[]): string {
    const result: unknown[] = [number, line];
    for (const [name, row] of routed) {
      const { index, route, fields } = this.places.get(name) ?? this.open({ name, fields: [], rows: 0 });
      const cells: Cell[] = [index];
      for (const key in row) {
        if (!fields.has(key)) this.addFields(route, fields, Object.keys(row));
        const value = row[key];
        cells[1 + fields.get(key)!] =
          typeof value === 'object' && value ? { json: JSON.stringify(value) } : (value as Cell);
      }
      route.rows++;
      result.push(cells);
    }
    return JSON.stringify(result);
  }

  private open(route: ScriptBatch_Route) {
    const place = { index: this.routes.length, route, fields: new Map(route.fields.map((field, i) => [field, i])) };
    this.routes.push(route);
    this.places.set(route.name, place);
    return place;
  }

  private addFields(route: ScriptBatch_Route, fields: Map<string, number>, keys: string[]): void {
    // An object lists a key such as "2024" first, wherever it was written. The input knows where it belongs.
    const reordered = keys.some((key) => /^\d+$/.test(key) && this.columns.includes(key));
    const ordered = reordered ? [...this.columns.filter((column) => keys.includes(column)), ...keys] : keys;
    for (const key of ordered) if (!fields.has(key)) fields.set(key, route.fields.push(key) - 1);
  }
}
