import { Injectable } from '@nestjs/common';
import { InvalidError, NotFoundError } from '#platform/errors';
import { MAX_COLUMNS, tooManyRoutedKeys } from '#rows/column-limit';
import { gathered } from '../blocks';
import { DatasetReader } from '../dataset-reader';
import type { DatasetRecord } from '../records';
import { routeId, type RouteRef } from './route-ids';
import { ALL_ROWS, type RowRange } from '../row-set';
import { Segments, type SegmentSummary } from './segments';
import { RouteReader } from './route-reader';

export interface RouteView {
  fields: string[];
  header: boolean;
  count: number;
  /** Those of the fields that the job asks for and no row has. */
  unfilled: string[];
  blocks: () => AsyncIterable<Buffer>;
}

/** Shows each route of a script's results as a table of its own. See `ScriptBatch` for how they are stored. */
@Injectable()
export class RouteViews {
  constructor(
    private readonly reader: DatasetReader,
    private readonly segments: Segments,
  ) {}

  async view(results: DatasetRecord, ref: RouteRef, drainOffset = 0): Promise<RouteView> {
    const shape = results.routes.find(({ name }) => name === ref.route);
    if (!shape) throw new NotFoundError(`There is no dataset "${routeId(ref)}".`);
    const starts = ref.firstRow === undefined ? ALL_ROWS : { first: ref.firstRow, last: ref.firstRow };

    const sibling = ref.fieldsFrom === undefined ? undefined : await this.segments.get(results.id, ref.fieldsFrom);
    const keys = new Set(sibling && routeIn(sibling, ref)?.fields);
    let [count, last] = [0, 0];
    for await (const segment of this.segments.of(results.id, starts)) {
      const route = routeIn(segment, ref);
      for (const key of route?.fields ?? []) keys.add(key);
      count += route?.rows ?? 0;
      if (route) last = segment.lastRow;
    }
    const picks =
      shape.fields.length > 0
        ? shape.fields.map((text) => pickOf(text, keys))
        : [...keys].map((key) => pickOf(key, keys));
    const sources = picks.map(({ key }) => key);
    return {
      fields: picks.map(({ name }) => name),
      header: shape.header,
      count,
      unfilled: count > 0 ? sources.filter((key) => !keys.has(key)) : [],
      blocks: () => gathered(this.blocks(ref, { first: starts.first, last }, sources, drainOffset)),
    };
  }

  /** The part of each committed segment, with its number for `{batch}`. */
  async *parts(ref: RouteRef): AsyncGenerator<{ batch: number; dataset: string }> {
    const sibling = await this.firstWithRows(ref);
    let number = 0;
    for await (const summary of this.segments.of(ref.dataset)) {
      number++;
      if (summary.status !== 'COMMITTED') continue;
      const fieldsFrom = routeIn(summary, ref) ? undefined : sibling?.firstRow;
      yield { batch: number, dataset: routeId({ ...ref, firstRow: summary.firstRow, fieldsFrom }) };
    }
  }

  private async firstWithRows(ref: RouteRef): Promise<SegmentSummary | undefined> {
    for await (const segment of this.segments.of(ref.dataset)) {
      if (segment.status === 'COMMITTED' && routeIn(segment, ref)) return segment;
    }
    return undefined;
  }

  /** Walks the segments and their results side by side. No block of results reaches across a segment's border. */
  private async *blocks(ref: RouteRef, range: RowRange, keys: string[], drainOffset: number): AsyncGenerator<Buffer> {
    if (keys.length > MAX_COLUMNS) throw new InvalidError(tooManyRoutedKeys(ref.route));
    const { dataset } = ref;
    const results = this.reader.stored(dataset, range);
    let next = await results.next();
    for await (const segment of this.segments.of(dataset, range)) {
      const route = routeIn(segment, ref);
      const reader = route && new RouteReader(segment.routes, ref.route, keys);
      for (; !next.done && next.value.first <= segment.lastRow; next = await results.next()) {
        if (reader) yield* reader.read(next.value.data);
      }
      if (!reader || !route.drained) continue;
      yield* reader.readDrained((await this.segments.get(dataset, segment.firstRow)).drained, drainOffset);
    }
  }
}

function routeIn({ routes }: SegmentSummary, { route }: RouteRef) {
  return routes.find(({ name }) => name === route);
}

function pickOf(text: string, keys: Set<string>): { key: string; name: string } {
  const [, key = text, name = text] = (keys.has(text) ? null : /^(.*\S)\s+as\s+(\S.*)$/.exec(text)) ?? [];
  return { key, name };
}
