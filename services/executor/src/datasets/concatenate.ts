import { isDeepStrictEqual } from 'node:util';
import { Layout } from '#contracts/dataset';
import type { SourceRecord, SourceTable } from '../reading/read-table';
import type { Views } from './views';

/** Datasets one after another, as one input. Fields are matched by name, and rows keep their source lines. */
export async function concatenate(views: Views, ids: string[]): Promise<SourceTable> {
  const parts = await Promise.all(ids.map((id) => views.open(id)));
  const fields = [...new Set(parts.flatMap(({ dataset }) => dataset.fields))];

  async function* records(): AsyncGenerator<SourceRecord[]> {
    for (const { dataset, rows } of parts) {
      const places = fields.map((field) => dataset.fields.indexOf(field));
      for await (const page of rows)
        yield page.map(({ line, cells }) => ({ line, cells: places.map((at) => cells[at] ?? null) }));
    }
  }

  // Where dialects differ, none can vouch for how numbers are spelled.
  const [first, ...others] = parts.map(({ dataset }) => dataset.layout);
  const dialect = others.every((other) => isDeepStrictEqual(other, first)) ? first : { format: 'DELIMITED' as const };
  const layout = Layout.create({ ...dialect, hasHeader: parts.some(({ header }) => header) });
  return { fields, records: records(), layout: () => layout };
}
