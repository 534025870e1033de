import type { EncodedRow } from './block';
import type { Cell } from './cell';
import { parseOwnJson } from './own-json';

/** A script's result for one input row. `ScriptBatch` has the format. */
export interface ScriptResult {
  number: number;
  line: number;
  /** `route` is an index into the batch's routes, or left out for the main output. */
  routed: { route?: number; cells: Cell[] }[];
}

/** Whether the result is in the short form, which is that of an ordinary row. */
export function holdsOneRow(result: EncodedRow): boolean {
  return !result.endsWith(']]');
}

export function routedRowsOf(result: EncodedRow): ScriptResult {
  const [number, line, ...rest] = parseOwnJson(result) as [number, number, ...unknown[]];
  if (holdsOneRow(result)) return { number, line, routed: [{ cells: rest as Cell[] }] };
  const routed = (rest as [number, ...Cell[]][]).filter(({ length }) => length > 0);
  return { number, line, routed: routed.map(([route, ...cells]) => ({ route, cells })) };
}
