import { hash } from 'node:crypto';
import { Layout, type InputFile } from '#contracts/dataset';
import { decodeRow } from '#rows/block';
import { jointColumnTypes } from '#rows/column-types';
import { fileFinder } from '#rows/places';
import type { InputRecord, InputTable } from '#connectors/formats/core/table';
import { mapEach } from '#platform/map-each';
import { parseRouteId } from './routes/route-ids';
import type { Views } from './views';

/** Datasets one after another, as one input. Fields are matched by name, and rows keep their source lines and files. */
export async function concatenate(views: Views, ids: string[]): Promise<InputTable> {
  const parts = await Promise.all(ids.map((id) => views.open(id)));
  const fields = [...new Set(parts.flatMap(({ dataset }) => dataset.fields))];
  const files: InputFile[] = [];
  const hasFiles = parts.some(({ dataset }) => dataset.layout?.files.length);

  function countRowOf(name: string): void {
    if (files.at(-1)?.name !== name) files.push({ name, rows: 0 });
    files.at(-1)!.rows++;
  }

  async function* records(): AsyncGenerator<InputRecord[]> {
    for (const { dataset, rows } of parts) {
      const places = fields.map((field) => dataset.fields.indexOf(field));
      const fileOf = fileFinder(dataset.layout?.files);
      for await (const page of mapEach(rows(), (encoded) => encoded.map(decodeRow))) {
        if (hasFiles) for (const { number } of page) countRowOf(fileOf(number));
        if (page.length > 0) yield page.map(({ line, cells }) => ({ line, cells: places.map((at) => cells[at]) }));
      }
    }
  }

  const layout = jointLayout(parts.map(({ dataset }) => dataset.layout ?? Layout.create()));
  layout.hasHeader = parts.some(({ header }) => header);
  const sources = parts.map(({ dataset }) => [dataset.digest, parseRouteId(dataset.id).route]);
  if (sources.every(([digest]) => digest)) layout.sourceDigest = hash('sha256', JSON.stringify(sources));
  return { fields, records: records(), layout: () => ({ ...layout, files }) };
}

function jointLayout(layouts: Layout[]): Layout {
  const { format, delimiter } = layouts[0]!;
  const isOneDialect = layouts.every((other) => other.format === format && other.delimiter === delimiter);
  // Parts that come from the same file bring the same precedents.
  const precedents = new Map(layouts.flatMap((it) => it.precedents).map((it) => [JSON.stringify(it), it]));
  return Layout.create({
    // Where dialects differ, none can vouch for how numbers are spelled.
    ...(isOneDialect ? { format, delimiter } : { format: 'DELIMITED' }),
    watched: layouts.some(({ watched }) => watched),
    origin: layouts.find(({ origin }) => origin)?.origin,
    precedents: [...precedents.values()],
    columnTypes: jointColumnTypes(layouts),
  });
}
