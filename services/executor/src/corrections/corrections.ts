import { Injectable } from '@nestjs/common';
import { isDeepStrictEqual } from 'node:util';
import { Input, type Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { decodeRow, encodeRow, rowNumber, type EncodedRow } from '#rows/block';
import { emptyTextIsBlank } from '#rows/blanks';
import type { Cell } from '#rows/cell';
import { quoted, ValueError } from '#rows/values/value-error';
import { mapEach } from '#platform/map-each';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import type { DatasetRecord } from '../datasets/records';
import { fitCells } from '../datasets/rejects-view';
import { Snapshots } from '../datasets/snapshots';
import type { ExecutionRecord } from '../executions/records';
import { Executions } from '../executions/executions';
import { ColumnEditor, type Circumstances, type Pair } from './column-editor';
import { ColumnSurvey } from './column-types';
import { correctionsSettings, matchRows, type Correction } from './corrected-file';

/** How many rows show what type a column has. */
const SURVEYED_ROWS = 10_000;

export interface Corrected {
  /** A copy of the input with the corrected rows in place of the rejected ones. */
  input: DatasetRecord;
  warnings: string[];
}

/** Applies a corrected rejects file to a run's input. */
@Injectable()
export class Corrections {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly snapshots: Snapshots,
  ) {}

  read(corrections: Input, signal: AbortSignal): Promise<DatasetRecord> {
    const isUpload = corrections.dataset !== undefined;
    return this.snapshots.ofInput(isUpload ? corrections : correctionsSettings(corrections), signal);
  }

  async apply(execution: ExecutionRecord, job: Job, file: DatasetRecord, asTyped: boolean): Promise<Corrected> {
    const input = await this.datasets.get(execution.inputDataset);
    const { fields } = input;
    const corrections = await matchRows(
      file,
      this.reader.rows(file.id),
      fields,
      this.reader.rows(execution.rejectsDataset),
    );
    const circumstances = circumstancesOf(input, file, job, asTyped);
    const { binding, load } = await this.executions.planOf(execution);
    const conventions = new Map(Object.entries({ ...load?.conventions, ...binding.conventions }));
    const editors = (await this.survey(execution, fields)).map(
      (survey, at) =>
        new ColumnEditor(
          corrections.map((row) => pairOf(row, at)),
          survey,
          circumstances,
          conventions.get(fields[at]!),
        ),
    );

    const byRow = new Map<number, Cell[]>();
    const resaved = { count: 0, example: '' };
    for (const row of corrections) {
      const cells = editors.map((editor, at) => {
        const pair = pairOf(row, at);
        const place = (): string => `${file.name}, line ${row.line}, column "${fields[at]}"`;
        if (editor.isResaved(pair) && resaved.count++ === 0) {
          resaved.example = `${place()} has ${quoted(pair.saved)} for ${quoted(pair.original)}`;
        }
        try {
          return editor.cellOf(pair);
        } catch (error) {
          throw error instanceof ValueError ? new InvalidError(`${place()}: ${error.message}.`) : error;
        }
      });
      // The rejects file had to cut a ragged row to size. Left like that, it has not been corrected.
      if (!isDeepStrictEqual(cells, fitCells(row.reject.cells, fields))) byRow.set(row.reject.number, cells);
    }
    const replace = (row: EncodedRow): EncodedRow => {
      const cells = byRow.get(rowNumber(row));
      return cells ? encodeRow({ ...decodeRow(row), cells }) : row;
    };
    const pages = mapEach(this.reader.blocks(input.id), (blocks) => blocks.map((rows) => rows.map(replace)));
    return {
      input: await this.datasets.create(input, pages),
      warnings: resaved.count > 0 ? [describeResaved(resaved)] : [],
    };
  }

  /** Learns how each column's values are written from the first rows that were not rejected. */
  private async survey({ inputDataset, rejectsDataset, total }: ExecutionRecord, fields: string[]) {
    const surveys = fields.map(() => new ColumnSurvey());
    const rejected = await this.reader.rowSet([rejectsDataset], { first: 1, last: total });
    let seen = 0;
    for await (const page of this.reader.rowsExcept(inputDataset, rejected)) {
      for (const { cells } of page.map(decodeRow)) surveys.forEach((survey, at) => survey.add(cells[at]));
      if ((seen += page.length) >= SURVEYED_ROWS) break;
    }
    return surveys;
  }
}

function pairOf({ reject, cells }: Correction, at: number): Pair {
  return { original: reject.cells[at], saved: cells[at], code: reject.code };
}

function circumstancesOf(input: DatasetRecord, { layout }: DatasetRecord, job: Job, asTyped: boolean): Circumstances {
  const delimited = layout?.delimiter === ',' ? 'commas' : layout?.delimiter === ';' ? 'semicolons' : 'tabs';
  return {
    saving: !emptyTextIsBlank(layout) ? 'json' : layout?.format === 'XLSX' ? 'workbook' : delimited,
    asTyped,
    isDelimited: input.layout?.format === 'DELIMITED',
    usualMark: input.layout?.delimiter === ';' ? ',' : '.',
    settings: job.input ?? Input.create(),
  };
}

function describeResaved({ count, example }: { count: number; example: string }): string {
  const cells = count === 1 ? '1 cell keeps its value' : `${count.toLocaleString('en')} cells keep their values`;
  return `${cells}, since a spreadsheet makes such changes by itself: ${example}. If you meant that, redrive with --as-typed.`;
}
