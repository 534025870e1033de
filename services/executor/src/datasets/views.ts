import { Injectable } from '@nestjs/common';
import type { Dataset } from '#contracts/dataset';
import { NotFoundError } from '#platform/errors';
import { decodeRow, encodeRow, joinBlock, splitBlock, type EncodedRow, type Row } from '#platform/rows/block';
import { cellOf, cellText, type Cell } from '#platform/rows/cell';
import { parseExactJson } from '#platform/rows/exact-json';
import { decodeReject } from '#platform/rows/reject';
import { RouteViews } from '../scripts/route-views';
import type { TableToWrite } from '../writing/write-table';
import { gathered } from './blocks';
import { DatasetReader } from './dataset-reader';
import { Datasets } from './datasets';
import type { DatasetRecord } from './records';
import { parseRouteId } from './route-ids';

const REJECT_FIELDS = ['_line', '_code', '_error'];

/** A dataset as users see it: every row has one cell for each field. */
export interface RowView {
  fields: string[];
  header: boolean;
  rowOf: (encoded: EncodedRow) => Row;
}

/** What a dataset id stands for: a stored dataset, or one route of a script's results. */
export interface View {
  dataset: Dataset;
  header: boolean;
  /** In input order, and from the first each time. */
  rows: () => AsyncIterable<EncodedRow[]>;
  /** The same rows as bytes. */
  blocks: () => AsyncIterable<Buffer>;
}

@Injectable()
export class Views {
  constructor(
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly routes: RouteViews,
  ) {}

  /** A row that a script's `drain` routed has the number of its batch's last row, plus `drainOffset`. */
  async open(id: string, { drainOffset = 0 } = {}): Promise<View> {
    const ref = parseRouteId(id);
    const record = await this.datasets.get(ref.dataset);
    if (record.kind === 'routed') {
      const { fields, header, count, blocks } = await this.routes.view(record, ref, drainOffset);
      return {
        dataset: {
          id,
          digest: record.digest,
          name: ref.route || record.name,
          fields,
          rows: count,
          layout: record.layout ?? undefined,
        },
        header,
        rows: () => mapEach(blocks(), splitBlock),
        blocks,
      };
    }
    if (id !== record.id) throw new NotFoundError(`There is no dataset "${id}".`);
    const { fields, header, rowOf } = await this.rowView(record);
    const dataset = await this.datasets.describe({ ...record, fields });
    const stored = () => this.reader.rows(id);
    const reshaped = () => mapPages(stored(), (row) => encodeRow(rowOf(row)));
    const rows = rowOf === decodeRow ? stored : reshaped;
    return { dataset, header, rows, blocks: () => gathered(mapEach(rows(), joinBlock)) };
  }

  /** Not for a script's results, in which a stored row holds any number of routed ones. */
  async rowView(dataset: DatasetRecord): Promise<RowView> {
    const { kind, fields, header, openEnded } = dataset;
    if (kind === 'rejects') return rejectsView(fields);
    if (!openEnded) return { fields, header, rowOf: decodeRow };

    // Keys come in the order of the rows, not of the calls, so the columns do not depend on timing.
    const keys = new Set<string>();
    for await (const rows of this.reader.rows(dataset.id)) {
      for (const row of rows) for (const key of replyOf(decodeRow(row).cells).keys()) keys.add(key);
    }
    return {
      fields: [...fields, ...[...keys].map((key) => freeName(key, 'reply', fields))],
      header,
      rowOf(encoded) {
        const row = decodeRow(encoded);
        const reply = replyOf(row.cells);
        return {
          ...row,
          cells: [
            ...row.cells.slice(0, -1),
            ...[...keys].map((key) => (reply.has(key) ? cellOf(reply.get(key)) : undefined)),
          ],
        };
      },
    };
  }

  async toWrite(id: string): Promise<TableToWrite> {
    const { dataset, header, blocks } = await this.open(id);
    return { fields: dataset.fields, header, blocks: blocks() };
  }
}

async function* mapEach<From, To>(items: AsyncIterable<From>, convert: (item: From) => To): AsyncGenerator<To> {
  for await (const item of items) yield convert(item);
}

export async function* mapPages<From, To>(
  pages: AsyncIterable<From[]>,
  convert: (row: From) => To,
): AsyncGenerator<To[]> {
  for await (const page of pages) if (page.length > 0) yield page.map(convert);
}

/** The input's columns as a rejects file names them. */
export function rejectColumns(columns: string[]): string[] {
  return columns.map((column) => freeName(column, 'input', REJECT_FIELDS));
}

/** A ragged row cut or padded to the columns. Its error quotes any extra values. */
export function fitCells(cells: Cell[], columns: string[]): Cell[] {
  return columns.map((_, i) => cells[i]);
}

function rejectsView(columns: string[]): RowView {
  return {
    fields: [...rejectColumns(columns), ...REJECT_FIELDS],
    header: true,
    rowOf(encoded) {
      const { number, line, cells, code, message } = decodeReject(encoded);
      return { number, line, cells: [...fitCells(cells, columns), line, code, message] };
    },
  };
}

function replyOf(cells: Cell[]): Map<string, unknown> {
  return new Map(Object.entries(parseExactJson(cellText(cells.at(-1)) || '{}') as object));
}

function freeName(name: string, prefix: string, taken: string[]): string {
  return taken.includes(name) ? freeName(`${prefix}.${name}`, prefix, taken) : name;
}
