import type { ProcessRequest_Open, ScriptBatch_Route } from '#contracts/batch_processor';
import type { CallSample } from '#contracts/run';
import { splitBlock, type EncodedRow } from '#rows/block';
import { objectJson } from '#rows/cell';
import { sourceOf } from '#rows/places';
import { decodeResult } from '#rows/result';
import type { Answered } from './row-consumer';

const MAX_REPLY_LENGTH = 2000;

/** What became of the first rows, as a person would read it. */
export function samplesOf(
  { rows, failures, succeeded, routing }: Answered,
  wanted: number,
  { columns, files }: ProcessRequest_Open,
): CallSample[] {
  if (wanted <= 0) return [];
  const results = splitBlock(succeeded);
  return Array.from({ length: Math.min(wanted, rows.length) }, (_, index) => {
    const row = rows.row(index);
    const failure = failures.get(index);
    const reply = failure ? `${failure.code}: ${failure.message}` : describe(results.shift()!, routing.routes);
    return { ...sourceOf(row, files), request: objectJson(columns, row.cells), reply };
  });
}

function describe(result: EncodedRow, routes: ScriptBatch_Route[]): string {
  const main = routes.findIndex(({ name }) => name === '');
  const described = decodeResult(result).rows.map(({ route = main, cells }) => {
    const { name, fields } = routes[route]!;
    return `${name || 'output'} ${objectJson(fields.slice(0, cells.length), cells)}`;
  });
  return described.join(', ').slice(0, MAX_REPLY_LENGTH) || 'nothing routed';
}
