import { Injectable } from '@nestjs/common';
import type { Dataset } from '#contracts/dataset';
import { NotFoundError } from '#platform/errors';
import { decodeRow, encodeRow, joinBlock, splitBlock, type EncodedRow } from '#rows/block';
import { WHOLE_REPLY } from '#rows/column-limit';
import { replySpreader, WHOLE, type ReplyPart } from '#rows/kept-reply';
import { paddablePages, paddableRows } from '#connectors/formats/core/limits';
import { RouteViews } from './routes/route-views';
import type { TableToWrite } from '#connectors/formats/core/table';
import { mapEach } from '#platform/map-each';
import { DatasetReader } from './dataset-reader';
import { Datasets } from './datasets';
import { OutputReader } from './output-reader';
import type { DatasetRecord } from './records';
import { freeName, rejectsView } from './rejects-view';
import { parseRouteId } from './routes/route-ids';
import type { RowView } from './row-view';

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
    private readonly outputs: OutputReader,
    private readonly routes: RouteViews,
  ) {}

  /** A row that a script's `drain` routed has the number of its batch's last row, plus `drainOffset`. */
  async open(id: string, { drainOffset = 0 } = {}): Promise<View> {
    const ref = parseRouteId(id);
    const record = await this.datasets.get(ref.dataset);
    if (record.kind === 'routed') {
      const { fields, header, count, blocks } = await this.routes.view(record, ref, drainOffset);
      const { digest, layout } = record;
      const dataset = { id, digest, name: ref.route || record.name, fields, rows: count, layout: layout ?? undefined };
      return viewOf(dataset, header, blocks);
    }
    if (id !== record.id) throw new NotFoundError(`There is no dataset "${id}".`);
    const { fields, header, rowOf, blocksOf } = await this.rowView(record);
    const dataset = await this.datasets.describe({ ...record, fields });
    if (record.kind === 'output') dataset.rows = (await this.outputs.summary(record)).rows;
    const stored = () => (record.kind === 'output' ? this.outputs.blocks(id) : this.reader.inOrder(id));
    if (rowOf === decodeRow) return viewOf(dataset, header, stored);
    async function* blocks(): AsyncGenerator<Buffer> {
      for await (const block of stored()) {
        if (blocksOf) yield* blocksOf(block);
        else {
          for (const page of paddablePages(splitBlock(block), fields.length))
            yield joinBlock(page.map((row) => encodeRow(rowOf(row))));
        }
      }
    }
    return viewOf(dataset, header, blocks);
  }

  /**
   * Not for a script's results, in which a stored row holds any number of routed ones.
   * @param wanted the only fields that will be read, if that is known.
   */
  async rowView(dataset: DatasetRecord, wanted?: string[]): Promise<RowView> {
    const { kind, fields, header, openEnded } = dataset;
    if (kind === 'rejects') return rejectsView(dataset, this.reader.rows(dataset.id));
    if (!openEnded) return { fields, header, rowOf: decodeRow };

    const { replyKeys } = await this.outputs.summary(dataset);
    const names = [...fields];
    const keys: ReplyPart[] = [];
    if (wanted) {
      for (const name of wanted.filter((it) => !fields.includes(it))) {
        names.push(name);
        keys.push(partNamed(name, replyKeys));
      }
    } else {
      // Replies with too many keys stay whole.
      for (const name of replyKeys ?? [WHOLE_REPLY]) names.push(freeName(name, 'reply.', names));
      keys.push(...(replyKeys ?? ([WHOLE] as const)));
    }
    const spread = replySpreader(keys);
    return {
      fields: names,
      header,
      rowOf: (row) => decodeRow([...spread(Buffer.from(row))].join()),
      blocksOf: (block) => spread(block, paddableRows(fields.length + keys.length)),
    };
  }

  async toWrite(id: string): Promise<TableToWrite> {
    const { dataset, header, blocks } = await this.open(id);
    const { settings } = await this.datasets.get(parseRouteId(id).dataset);
    const again = { [Symbol.asyncIterator]: () => blocks()[Symbol.asyncIterator]() };
    return { fields: dataset.fields, header, layout: dataset.layout, settings: settings ?? undefined, blocks: again };
  }
}

/** What an entry of `output.fields` takes from a reply. */
function partNamed(name: string, replyKeys: string[] = []): ReplyPart {
  if (name === WHOLE_REPLY) return WHOLE;
  return replyKeys.includes(name) ? name : name.replace(/^reply\./, '');
}

function viewOf(dataset: Dataset, header: boolean, blocks: View['blocks']): View {
  return { dataset, header, blocks, rows: () => mapEach(blocks(), splitBlock) };
}
