import { Injectable } from '@nestjs/common';
import { dirname } from 'node:path';
import {
  Reading,
  type FindMovedRequest,
  type RecognizeRequest,
  type RecognizeResponse,
  type TakeRowsRequest,
  type TakeRowsResponse,
} from '#contracts/folder';
import { Input } from '#contracts/job';
import { InvalidError, PreconditionError } from '#platform/errors';
import { Precedents } from '#platform/values/precedents';
import { Datasets } from '../datasets/datasets';
import { Snapshots } from '../datasets/snapshots';
import { ServerFiles } from '../files/server-files';
import { expectOnlyGrowth } from '../reading/growing/only-grown';
import { BEGINNING, readIncrement } from '../reading/growing/read-increment';
import type { SourceFile, SourceRecord } from '../reading/read-table';
import { continues, decodeCursor, encodeCursor, markOf, relationOf, REMEMBERED_ROWS, sealOf } from './cursor';
import { listFolder } from './list-folder';

/** Tells watched files apart by their content, and takes their new rows. */
@Injectable()
export class Increments {
  constructor(
    private readonly files: ServerFiles,
    private readonly snapshots: Snapshots,
    private readonly datasets: Datasets,
  ) {}

  async recognize(request: RecognizeRequest): Promise<RecognizeResponse> {
    const { path, settings = Input.create(), lastLine } = request.file ?? Reading.create();
    await using handle = await this.files.open(path);
    const file = { name: path, handle };
    const cursors = request.cursors.map(decodeCursor);
    const continued = await Promise.all(cursors.map((cursor) => continues(file, cursor)));
    // The usual case, an append, needs no parsing.
    if (continued.length === 1 && continued[0]) return { relations: ['CONTINUES'], fingerprint: '' };

    // A copy may have been cut off inside its last line, which therefore counts only where there is no other row.
    let marks = await firstMarks(file, settings, false);
    if (marks.length === 0 && lastLine) marks = await firstMarks(file, settings, true);
    const { size } = await handle.stat();
    return {
      relations: cursors.map((cursor, i) => (continued[i] ? 'CONTINUES' : relationOf(marks, size, cursor))),
      fingerprint: marks[0] ?? '',
    };
  }

  /** The most recently written of the files that fit, since an older one may be a backup. */
  async findMoved({ path, cursor, except }: FindMovedRequest): Promise<string> {
    const taken = decodeCursor(cursor);
    const passedOver = new Set(except);
    const neighbours = await listFolder(this.files.locate(dirname(path)), '*').catch(unlessUnreadable);
    for (const { path: name } of neighbours?.toReversed() ?? []) {
      if (passedOver.has(name)) continue;
      await using handle = await this.files.open(name).catch(unlessUnreadable);
      if (handle && (await continues({ name, handle }, taken))) return name;
    }
    return '';
  }

  async take(request: TakeRowsRequest, signal: AbortSignal): Promise<TakeRowsResponse> {
    const { path, settings = Input.create(), lastLine } = request.file ?? Reading.create();
    await using handle = await this.files.open(path);
    const file = { name: path, handle };
    const from = decodeCursor(request.cursor);
    const checkOnlyGrown = await expectOnlyGrowth(file, from.position.bytes);
    if (!(await continues(file, from))) throw new PreconditionError('Rows that were taken from it have been changed.');

    const limits = { lastLine, maxRows: request.maxRows || Infinity };
    const increment = await readIncrement(file, settings, from.position, limits);
    const marks = [...from.marks];
    const precedents = new Precedents(from.precedents);
    async function* marked(): AsyncIterable<SourceRecord[]> {
      for await (const batch of increment.records) {
        marks.push(...batch.slice(0, REMEMBERED_ROWS - marks.length).map(markOf));
        for (const record of batch) precedents.add(increment.fields, record);
        yield batch;
      }
    }
    const earlier = [...from.precedents, ...request.precedents];
    const layout = () => ({ ...increment.layout(), watched: true, precedents: earlier });
    const table = { ...increment, records: marked(), layout };
    const { id } = await this.snapshots.ofTable(request.name || path, table, settings, signal);
    const { position, unfinishedLine } = await increment.end();
    const seal = await sealOf(file, position);
    await checkOnlyGrown();
    const rows = position.rows - from.position.rows;
    const { mtime, birthtime } = await handle.stat();
    const found = { rows, unfinishedLine, fingerprint: marks[0] ?? '', lastWriteTime: mtime, creationTime: birthtime };
    if (rows > 0) {
      await this.datasets.update(id, { held: true });
      return { ...found, dataset: id, cursor: encodeCursor({ position, marks, seal, precedents: precedents.all }) };
    }
    await this.datasets.delete(id);
    return { ...found, dataset: '', cursor: request.cursor };
  }
}

function unlessUnreadable(error: unknown): undefined {
  if (!(error instanceof InvalidError)) throw error;
}

async function firstMarks(file: SourceFile, settings: Input, lastLine: boolean): Promise<string[]> {
  const marks: string[] = [];
  const { records } = await readIncrement(file, settings, BEGINNING, { lastLine, maxRows: REMEMBERED_ROWS });
  for await (const batch of records) {
    if (marks.push(...batch.slice(0, REMEMBERED_ROWS - marks.length).map(markOf)) === REMEMBERED_ROWS) break;
  }
  return marks;
}
