import { Injectable } from '@nestjs/common';
import { dirname } from 'node:path';
import {
  Reading,
  type FindMovedRequest,
  type RecognizeRequest,
  type RecognizeResponse,
  type SampleRowsRequest,
  type SampleRowsResponse,
  type TakeRowsRequest,
  type TakeRowsResponse,
} from '#contracts/folder';
import { Input } from '#contracts/job';
import { ignoreInvalid, PreconditionError } from '#platform/errors';
import { fingerprintOf, Sampler } from '#rows/samples';
import { Precedents } from '#rows/values/precedents';
import { Datasets } from '../datasets/datasets';
import { Snapshots } from '../datasets/snapshots';
import { ServerFiles } from '../files/server-files';
import { expectOnlyGrowth } from '#connectors/growing/only-grown';
import { BEGINNING, readIncrement } from '#connectors/growing/read-increment';
import { mapRecords, type InputRecord } from '#connectors/formats/core/table';
import type { OpenFile } from '#connectors/locations/core/location';
import {
  bytesTaken,
  continues,
  decodeCursor,
  encodeCursor,
  markOf,
  relationOf,
  REMEMBERED_ROWS,
  type Cursor,
} from './cursor';
import { listFolder } from '#connectors/locations/list-folder';

/** Tells watched files apart by their content, and takes their new rows. */
@Injectable()
export class Increments {
  constructor(
    private readonly files: ServerFiles,
    private readonly snapshots: Snapshots,
    private readonly datasets: Datasets,
  ) {}

  async recognize(request: RecognizeRequest, signal: AbortSignal): Promise<RecognizeResponse> {
    const { path, settings = Input.create(), lastLine } = request.file ?? Reading.create();
    await using file = await this.files.open(path);
    const cursors = request.cursors.map(decodeCursor);
    const continued = await Promise.all(cursors.map((cursor) => continues(file, cursor, request.whole)));
    // The usual case, an append, needs no parsing.
    if (continued.length === 1 && continued[0]) return { relations: ['CONTINUES'], fingerprint: '' };

    // A copy may have been cut off inside its last line, which therefore counts only where there is no other row.
    let marks = await firstMarks(file, settings, false);
    if (marks.length === 0 && lastLine) marks = await firstMarks(file, settings, true);
    const { size } = await file.stat();
    const relations = cursors.map((cursor, i) => (continued[i] ? 'CONTINUES' : relationOf(marks, size, cursor)));
    if (marks.length === REMEMBERED_ROWS && relations.includes('BEGINNING')) {
      // An edit further down can make a file shorter too, but then it still reaches the end of what was taken.
      const { count, recent } = await sampleFile(file, settings, Infinity, signal);
      for (const [i, taken] of cursors.entries()) {
        const reachesEnd = count >= taken.position.rows || recent.at(-1) === taken.recent.at(-1);
        if (relations[i] === 'BEGINNING' && reachesEnd) relations[i] = 'SAME_START';
      }
    }
    return { relations, fingerprint: marks[0] ?? '' };
  }

  /** The most recently written of the files that fit, since an older one may be a backup. */
  async findMoved({ path, cursor, except }: FindMovedRequest): Promise<string> {
    const taken = decodeCursor(cursor);
    const passedOver = new Set(except);
    const neighbours = await listFolder(this.files.locate(dirname(path)), '*').catch(ignoreInvalid);
    for (const { path: name } of neighbours?.toReversed() ?? []) {
      if (passedOver.has(name)) continue;
      await using file = await this.files.open(name).catch(ignoreInvalid);
      if (file && (await continues(file, taken))) return name;
    }
    return '';
  }

  async take(request: TakeRowsRequest, signal: AbortSignal): Promise<TakeRowsResponse> {
    const { path, settings = Input.create(), lastLine } = request.file ?? Reading.create();
    await using file = await this.files.open(path);
    const from = decodeCursor(request.cursor);
    const checkOnlyGrown = await expectOnlyGrowth(file, from.position.bytes);
    if (!(await continues(file, from))) throw new PreconditionError('Rows that were taken from it have been changed.');

    const limits = { lastLine, maxRows: request.maxRows || Infinity };
    const increment = await readIncrement(file, settings, from.position, limits);
    const marks = [...from.marks];
    const sampler = new Sampler(from.position.rows, from.recent);
    const precedents = new Precedents(from.precedents);
    const mark = (page: InputRecord[]) => {
      marks.push(...page.slice(0, REMEMBERED_ROWS - marks.length).map(markOf));
      for (const record of page) {
        sampler.add(fingerprintOf(record.cells));
        precedents.add(increment.fields, record);
      }
      return page;
    };
    const earlier = [...from.precedents, ...request.precedents];
    const layout = () => ({ ...increment.layout(), watched: true, precedents: earlier });
    const table = { ...mapRecords(increment, mark), layout };
    const { id } = await this.snapshots.ofTable(request.name || path, table, settings, signal);
    const { position, unfinishedLine } = await increment.end();
    const bytes = await bytesTaken(file, position, from.checksum);
    await checkOnlyGrown();
    const rows = position.rows - from.position.rows;
    const { mtime, birthtime } = await file.stat();
    const times = { lastWriteTime: mtime, creationTime: birthtime };
    const found = { ...times, rows, unfinishedLine, fingerprint: marks[0] ?? '', samples: sampler.samples() };
    if (rows > 0) {
      await this.datasets.update(id, { held: true, layout: { ...layout(), origin: { path, ...bytes.checksum } } });
      const cursor = encodeCursor({ ...bytes, marks, recent: sampler.recent, precedents: precedents.all });
      return { ...found, dataset: id, cursor };
    }
    await this.datasets.delete(id);
    return { ...found, dataset: '', cursor: request.cursor };
  }

  async sample({ file: reading, cursor }: SampleRowsRequest, signal: AbortSignal): Promise<SampleRowsResponse> {
    const { path, settings = Input.create() } = reading ?? Reading.create();
    if (cursor.length === 0) {
      await using file = await this.files.open(path);
      return { samples: (await sampleFile(file, settings, Infinity, signal)).samples(), cursor };
    }
    const resampled = await this.resample(path, settings, decodeCursor(cursor), signal).catch(ignoreInvalid);
    return resampled ?? { samples: new Sampler().samples(), cursor };
  }

  /** Undefined if the file no longer has the rows that were taken. */
  private async resample(
    path: string,
    settings: Input,
    taken: Cursor,
    signal: AbortSignal,
  ): Promise<SampleRowsResponse | undefined> {
    await using file = await this.files.open(path);
    if (!(await continues(file, taken))) return undefined;
    const sampler = await sampleFile(file, settings, taken.position.rows, signal);
    const bytes = await bytesTaken(file, taken.position, taken.checksum);
    return { samples: sampler.samples(), cursor: encodeCursor({ ...taken, ...bytes, recent: sampler.recent }) };
  }
}

async function firstMarks(file: OpenFile, settings: Input, lastLine: boolean): Promise<string[]> {
  const marks: string[] = [];
  const { records } = await readIncrement(file, settings, BEGINNING, { lastLine, maxRows: REMEMBERED_ROWS });
  for await (const page of records) {
    if (marks.push(...page.slice(0, REMEMBERED_ROWS - marks.length).map(markOf)) === REMEMBERED_ROWS) break;
  }
  return marks;
}

async function sampleFile(file: OpenFile, settings: Input, maxRows: number, signal: AbortSignal): Promise<Sampler> {
  const sampler = new Sampler();
  const { records } = await readIncrement(file, settings, BEGINNING, { lastLine: true, maxRows });
  for await (const page of records) {
    signal.throwIfAborted();
    for (const record of page) sampler.add(fingerprintOf(record.cells));
  }
  return sampler;
}
