import { Injectable } from '@nestjs/common';
import type { PrepareRequest } from '#contracts/executor';
import { PreconditionError } from '#platform/errors';
import { decodeRow, encodeRow, movedTo, rowNumber, type EncodedRow, type Row } from '#rows/block';
import { isSameInput } from '#rows/input-digest';
import { decodeReject, encodeReject } from '#rows/reject';
import { hasSideEffects, keepsState } from '#job/kinds/kinds';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import type { DatasetRecord } from '../datasets/records';
import type { RowMoves } from '../datasets/row-moves';
import { Executions } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { sameCells } from '../datasets/row-cursor';
import { partitionRanges } from '../partitioning/partition-plan';
import { findMoves, type Version } from './find-moves';

export interface Realigned {
  moves: RowMoves;
  /** The rows to call: the new ones, with the corrections that the earlier ones had. */
  input: DatasetRecord;
  /** The earlier try as if it had had this input. Only a job that calls keeps its results. */
  earlier: ExecutionRecord;
}

/** Lets a workflow's node go on after an earlier node has put more rows among those that it had. */
@Injectable()
export class Realigner {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
  ) {}

  /** Undefined if its rows are as they were. @throws PreconditionError if a row that was called is no longer there. */
  async realign(
    earlier: ExecutionRecord,
    source: DatasetRecord,
    terms: Pick<PrepareRequest, 'acceptChanges' | 'partial'>,
  ): Promise<Realigned | undefined> {
    const { job, partial } = await this.executions.planOf(earlier);
    const was = await this.datasets.get(earlier.sourceDataset);
    // A script that was waiting for more rows has yet to end its last batch.
    if (isSameInput(was.digest, source.digest) && !(partial && keepsState(job))) return undefined;

    const later = await this.versionOf(source);
    const moves = await findMoves(await this.versionOf(was), later);
    if (hasSideEffects(job) && !terms.acceptChanges)
      await this.refuseChangedRows(earlier, moves, source, terms.partial);
    const isCorrected = earlier.inputDataset !== was.id;
    const input = isCorrected
      ? await this.datasets.create(source, this.corrected(earlier, was, source, moves))
      : source;
    const rebased = { ...earlier, sourceDataset: source.id, inputDataset: input.id, total: later.total };
    if (!hasSideEffects(job)) return { moves, input, earlier: rebased };

    const ends = partitionRanges(later.total, job.partition).map(({ last }) => last);
    const results = this.moved(earlier.outputDataset, input, moves, ends, movedTo);
    const output = await this.datasets.create(await this.datasets.get(earlier.outputDataset), results);
    const reasons = this.moved(earlier.rejectsDataset, input, moves, ends, (row, reject) =>
      encodeReject(row, decodeReject(reject)),
    );
    const shape = { ...(await this.datasets.get(earlier.rejectsDataset)), fields: input.fields };
    const rejects = await this.datasets.create(shape, reasons);
    return { moves, input, earlier: { ...rebased, outputDataset: output.id, rejectsDataset: rejects.id } };
  }

  /** How far into its new input a node must go to have done again all the rows that the earlier try did. */
  async reachOf({ outputDataset, rejectsDataset, total }: ExecutionRecord, moves: RowMoves): Promise<number> {
    const done = await this.reader.rowSet([outputDataset, rejectsDataset], { first: 1, last: total });
    let reach = 0;
    for (let row = 1; row <= total; row++) {
      if (done.has(row)) reach = Math.max(reach, moves.placeOf(row) ?? 0);
    }
    return reach;
  }

  /** A call cannot be taken back, and making it again with other values might do the same thing twice. */
  private async refuseChangedRows(
    earlier: ExecutionRecord,
    moves: RowMoves,
    { name }: DatasetRecord,
    partial: boolean,
  ): Promise<void> {
    const succeeded = await this.reader.rowSet([earlier.outputDataset], { first: 1, last: earlier.total });
    const [first, ...others] = [...moves.gone()].filter((row) => succeeded.has(row));
    if (first === undefined) return;
    const { line } = (await this.reader.cursor(earlier.sourceDataset).seek(first))!;
    // An edited script starts over, so under a limit the row may only be yet to come.
    const wayOut = partial
      ? 'It may not have got that far again. Run the workflow with a higher --limit, or with none.'
      : 'To call the changed rows as new ones, run the workflow again with --continue.';
    throw new PreconditionError(
      `${name} no longer gives the row of line ${line}${others.length > 0 ? ` and ${others.length} more` : ''} as ` +
        `this node has called it, so nothing more was called. ${wayOut}`,
    );
  }

  private async *corrected(earlier: ExecutionRecord, was: DatasetRecord, source: DatasetRecord, moves: RowMoves) {
    const back = moves.reversed(await this.datasets.count(source.id));
    const [asRead, asCalled] = [this.reader.cursor(was.id), this.reader.cursor(earlier.inputDataset)];
    const columns = source.fields.map((field) => was.fields.indexOf(field));
    for await (const rows of this.reader.rows(source.id)) {
      const block: EncodedRow[] = [];
      for (const row of rows) {
        const before = back.placeOf(rowNumber(row));
        const called = before && (await asCalled.seek(before));
        const isCorrected = called && !sameCells(called.cells, (await asRead.seek(before))?.cells);
        block.push(isCorrected ? encodeRow({ ...decodeRow(row), cells: columns.map((at) => called.cells[at]) }) : row);
      }
      yield [block];
    }
  }

  /** Results or rejects at the places of their rows, in blocks that do not reach across the `ends` of partitions. */
  private async *moved(
    dataset: string,
    input: DatasetRecord,
    moves: RowMoves,
    ends: number[],
    move: (row: Row, stored: EncodedRow) => EncodedRow,
  ): AsyncGenerator<EncodedRow[][]> {
    const rows = this.reader.cursor(input.id);
    let partition = 0;
    for await (const page of this.reader.rows(dataset)) {
      const blocks: EncodedRow[][] = [[]];
      for (const stored of page) {
        const place = moves.placeOf(rowNumber(stored));
        if (!place) continue;
        for (; place > ends[partition]!; partition++) blocks.push([]);
        blocks.at(-1)!.push(move((await rows.seek(place))!, stored));
      }
      yield blocks.filter((block) => block.length > 0);
    }
  }

  private async versionOf({ id, fields }: DatasetRecord): Promise<Version> {
    return { fields, total: await this.datasets.count(id), rows: () => this.reader.rows(id) };
  }
}
