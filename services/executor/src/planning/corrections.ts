import { Injectable } from '@nestjs/common';
import { InvalidError } from '#platform/errors';
import { decodeRow, encodeRow, rowNumber, type EncodedRow } from '#platform/rows/block';
import { cellText, type Cell } from '#platform/rows/cell';
import { decodeReject } from '#platform/rows/reject';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import type { DatasetRecord } from '../datasets/records';
import { fitCells, rejectColumns } from '../datasets/views';
import type { ExecutionRecord } from '../executions/records';
import { sameCells } from './row-cursor';

interface Correction {
  /** In the corrected file. */
  line: number;
  cells: Cell[];
}

/** Applies a corrected rejects file to a run's input. */
@Injectable()
export class Corrections {
  constructor(
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
  ) {}

  /** A copy of the input with the corrected rows in place of the rejected ones. */
  async apply(execution: ExecutionRecord, file: DatasetRecord): Promise<DatasetRecord> {
    const input = await this.datasets.get(execution.inputDataset);
    const bySourceLine = await this.read(file, rejectColumns(input.fields));

    const byRow = new Map<number, Cell[]>();
    const matched = new Set<number>();
    for await (const rejects of this.reader.rows(execution.rejectsDataset)) {
      for (const { number, line, cells } of rejects.map(decodeReject)) {
        const correction = bySourceLine.get(String(line));
        if (correction && matched.has(line)) {
          throw new InvalidError(
            `${file.name}, line ${correction.line}: several rejected rows come from line ${line}.`,
          );
        }
        if (correction) matched.add(line);
        // The rejects file had to cut a ragged row to size. Left like that, it has not been corrected.
        if (correction && !sameCells(correction.cells, fitCells(cells, input.fields)))
          byRow.set(number, correction.cells);
      }
    }
    for (const [sourceLine, { line }] of bySourceLine) {
      if (matched.has(Number(sourceLine))) continue;
      throw new InvalidError(
        `${file.name}, line ${line}: _line is "${sourceLine}", where this run has no rejected row.`,
      );
    }
    return this.datasets.create(input, replaceRows(this.reader.blocks(input.id), byRow));
  }

  private async read(file: DatasetRecord, columns: string[]): Promise<Map<string, Correction>> {
    const [lineIndex, ...indexes] = ['_line', ...columns].map((column) => {
      if (file.fields.includes(column)) return file.fields.indexOf(column);
      throw new InvalidError(`${file.name} has no column "${column}". Correct a copy of the run's rejects file.`);
    });
    const corrections = new Map<string, Correction>();
    for await (const rows of this.reader.rows(file.id)) {
      for (const { line, cells } of rows.map(decodeRow)) {
        if (cells.length !== file.fields.length) {
          throw new InvalidError(
            `${file.name}, line ${line}: it has ${cells.length} values for ${file.fields.length} columns.`,
          );
        }
        const sourceLine = cellText(cells[lineIndex!]).trim();
        if (corrections.has(sourceLine))
          throw new InvalidError(`${file.name}, line ${line}: _line ${sourceLine} is there twice.`);
        corrections.set(sourceLine, { line, cells: indexes.map((index) => cells[index] ?? null) });
      }
    }
    return corrections;
  }
}

async function* replaceRows(
  pages: AsyncIterable<EncodedRow[][]>,
  byRow: Map<number, Cell[]>,
): AsyncGenerator<EncodedRow[][]> {
  const replace = (row: EncodedRow): EncodedRow => {
    const cells = byRow.get(rowNumber(row));
    return cells ? encodeRow({ ...decodeRow(row), cells }) : row;
  };
  for await (const blocks of pages) yield blocks.map((rows) => rows.map(replace));
}
