import { Injectable } from '@nestjs/common';
import { isDeepStrictEqual } from 'node:util';
import type { PrepareRequest } from '#contracts/executor';
import { Input, type Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { readTables } from '#connectors/formats/read-tables';
import type { OpenFile } from '#connectors/locations/core/location';
import { inputFilesOf, inputNameOf } from '#job/jobs/data-paths';
import { spool } from '#connectors/locations/disk/open-file';
import { ServerFiles } from '../files/server-files';
import type { InputTable } from '#connectors/formats/core/table';
import { readTable } from '#connectors/formats/read-table';
import { addressOf } from '../files/database-address';
import { readQuery } from '#connectors/databases/read-query';
import { concatenate } from './concatenate';
import { Datasets } from './datasets';
import { InputBlocks } from '#rows/input-blocks';
import type { DatasetRecord } from './records';
import { Views } from './views';

/** Parses an input into a dataset, once and before any call, so that no later edit to the file can reach a run. */
@Injectable()
export class Snapshots {
  constructor(
    private readonly datasets: Datasets,
    private readonly views: Views,
    private readonly files: ServerFiles,
  ) {}

  /** The rows of the datasets `from`, which earlier nodes have given, or else those of the job's own input. */
  async ofJob(job: Job, { from, fromName }: Pick<PrepareRequest, 'from' | 'fromName'>, signal: AbortSignal) {
    const input = job.input ?? Input.create();
    if (from.length > 0) return this.ofTable(fromName, await concatenate(this.views, from), input, signal);
    if (input.query === undefined) return this.ofInput(input, signal);
    const { query, queryParameters } = input;
    await using table = await readQuery(addressOf(job, 'input', this.files), { query, queryParameters }, signal);
    return await this.ofTable('input.query', table, input, signal);
  }

  async ofInput(input: Input, signal: AbortSignal): Promise<DatasetRecord> {
    if (input.dataset !== undefined) return this.ofUpload(input.dataset, input);
    if (input.text !== undefined) return this.ofBytes('input.text', [Buffer.from(input.text)], input, signal);
    if (!input.file) throw new InvalidError('The job has no input. Give input.file, text, dataset or query.');
    const paths = inputFilesOf(input);
    const { files, several } = await this.files.find(paths);
    if (several) return this.ofFiles(inputNameOf(paths), this.files.openEach(files), input, signal);
    await using file = await this.files.open(input.file);
    return await this.ofTable(file.name, await readTable(file, input), input, signal);
  }

  async ofFiles(
    name: string,
    files: AsyncIterable<OpenFile>,
    input: Input,
    signal: AbortSignal,
  ): Promise<DatasetRecord> {
    return this.ofTable(name, await readTables(files, input), input, signal);
  }

  async digestOf(input: Input, signal: AbortSignal): Promise<string> {
    const { id, digest } = await this.ofInput(input, signal);
    if (input.dataset === undefined) await this.datasets.delete(id);
    return digest;
  }

  /** Readers go through a file more than once, so a stream is put into one first. */
  async ofBytes(
    name: string,
    chunks: AsyncIterable<Uint8Array> | Uint8Array[],
    settings: Input,
    signal: AbortSignal,
  ): Promise<DatasetRecord> {
    await using file = await spool(name, chunks);
    return await this.ofTable(name, await readTable(file, settings), settings, signal);
  }

  async ofTable(name: string, table: InputTable, input: Input, signal: AbortSignal): Promise<DatasetRecord> {
    const { fields } = table;
    const blocks = new InputBlocks(table);
    const shape = { kind: 'input', name, fields, header: true, settings: readingSettings(input) } as const;
    const { id } = await this.datasets.create(shape, blocks.pages(signal));
    const layout = table.layout();
    return this.datasets.update(id, {
      layout,
      header: layout.hasHeader,
      ragged: blocks.ragged,
      clues: blocks.clues,
      digest: blocks.digest(),
    });
  }

  private async ofUpload(id: string, input: Input): Promise<DatasetRecord> {
    const upload = await this.datasets.update(id);
    if (upload.kind !== 'input') throw new InvalidError(`input.dataset: "${id}" is a run's result, not an upload.`);
    const settings = readingSettings(input);
    if ([Input.create(), upload.settings].some((allowed) => isDeepStrictEqual(settings, allowed))) return upload;
    throw new InvalidError(`${upload.name} was read with other settings than the job's. Give them to the upload.`);
  }
}

function readingSettings(input: Input): Input {
  const { fields, delimiter, comment, encoding, headerLine, dataLine, sheet, quote, nullValues } = input;
  return Input.create({ fields, delimiter, comment, encoding, headerLine, dataLine, sheet, quote, nullValues });
}
