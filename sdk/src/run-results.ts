import { isInteger, parse } from 'lossless-json';
import { Status } from 'nice-grpc';
import type { Connection } from './connection';
import { BatchProcessorError } from './errors';
import { checkOptions } from './options';
import type { Run } from './run';

/** Values are as in protobuf's JSON mapping, so a 64-bit field is a string. Other integers beyond 2^53 are bigints. */
export type Row = Record<string, unknown>;
export type Rejected = Row & { _line: number; _code: string; _error: string };

interface ReadOptions {
  /** Read what an unfinished run has so far, where that would be an error. */
  partial?: boolean;
  /** One of a script's named routes. Default: the main output. */
  route?: string;
  signal?: AbortSignal;
}

/** In CSV and TSV, a cell that a spreadsheet would run gets a leading apostrophe, unless the job has `output.exact`. */
interface FormulaOptions {
  /** Leave such cells as they are. */
  exact?: boolean;
  /** Told how many cells got one, if any did, after the last byte. */
  onGuarded?: (cells: number) => void;
}

interface DownloadOptions extends FormulaOptions {
  /** In CSV, separate values with a semicolon or a bar if the input did. */
  inputDelimiter?: boolean;
}

/** What one committed batch of a script sent down a route. */
export interface Part {
  /** Its place in input order, from 1. */
  batch: number;
  /** The bytes of a file, whose format follows from the ending of `fileName`. */
  download(fileName?: string, options?: DownloadOptions): AsyncGenerator<Uint8Array>;
}

/** The side of a `RunHandle` that reads what its run has produced. */
export class RunResults<Output = Row> {
  /** @internal */
  constructor(
    /** @internal */
    protected readonly connection: Connection,
    readonly id: string,
  ) {}

  /** @throws BatchProcessorError NOT_FOUND */
  async describe(options: { signal?: AbortSignal } = {}): Promise<Run> {
    checkOptions(options, ['signal']);
    const { signal } = options;
    const { scheduler } = this.connection;
    return (await this.connection.call(() => scheduler.getRun({ id: this.id }, { signal }), signal)).run as Run;
  }

  /** The output in input order. @throws BatchProcessorError FAILED_PRECONDITION unless the run has completed. */
  rows<T = Output>(options: ReadOptions = {}): AsyncGenerator<T> {
    return this.read('outputDataset', options);
  }

  /** The rows rejected so far: the input's columns, then `_line`, `_code` and `_error`. */
  rejects(options: { signal?: AbortSignal } = {}): AsyncGenerator<Rejected> {
    checkOptions(options, ['signal']);
    return this.read('rejectsDataset', options);
  }

  /** The output or the rejects as the bytes of a file, whose format follows from the ending of `fileName`. */
  async *download(
    what: 'output' | 'rejects',
    fileName = '',
    options: ReadOptions & DownloadOptions = {},
  ): AsyncGenerator<Uint8Array> {
    checkOptions(options, ['partial', 'route', 'signal', 'exact', 'onGuarded', 'inputDelimiter']);
    const { exact, onGuarded, inputDelimiter, ...reading } = options;
    const dataset = await this.dataset(`${what}Dataset`, reading);
    if (dataset) yield* this.bytes(dataset, fileName, { exact, onGuarded, inputDelimiter }, options.signal);
  }

  /** A script's output, batch by batch. Other runs have no parts. */
  async *parts(options: ReadOptions = {}): AsyncGenerator<Part> {
    const { signal } = options;
    const dataset = await this.dataset('outputDataset', options);
    if (!dataset) return;
    for await (const part of this.connection.datasets.listParts({ dataset }, { signal })) {
      yield {
        batch: part.batch,
        download: (fileName = '', formulas = {}) => this.bytes(part.dataset, fileName, formulas, signal),
      };
    }
  }

  /** @internal */
  private async *read<T>(which: 'outputDataset' | 'rejectsDataset', options: ReadOptions): AsyncGenerator<T> {
    const dataset = await this.dataset(which, options);
    if (!dataset) return;
    for await (const { rows } of this.connection.datasets.readRows({ dataset }, { signal: options.signal })) {
      for (const { json } of rows) yield parse(json, null, parseNumber) as T;
    }
  }

  /** @internal */
  private async *bytes(
    dataset: string,
    fileName: string,
    { exact, onGuarded, inputDelimiter }: DownloadOptions,
    signal?: AbortSignal,
  ): AsyncGenerator<Uint8Array> {
    const responses = this.connection.datasets.download({ dataset, fileName, exact, inputDelimiter }, { signal });
    for await (const { chunk, guardedCells } of responses) {
      if (guardedCells > 0) onGuarded?.(guardedCells);
      else yield chunk;
    }
  }

  /** @internal */
  private async dataset(which: 'outputDataset' | 'rejectsDataset', options: ReadOptions): Promise<string> {
    checkOptions(options, ['partial', 'route', 'signal']);
    const { partial, route, signal } = options;
    const run = await this.describe({ signal });
    if (which === 'rejectsDataset') return run.rejectsDataset;
    if (partial || run.state === 'COMPLETED') return route ? routeDataset(run, route) : run.outputDataset;
    const message = `Run ${run.id} is ${run.state}, so its output is not whole. Ask for what it has so far with partial.`;
    throw new BatchProcessorError(Status.FAILED_PRECONDITION, message);
  }
}

function routeDataset({ id, report }: Run, route: string): string {
  const found = report.routes.find(({ name }) => name === route);
  if (found) return found.dataset;
  const names = report.routes.flatMap(({ name }) => name || []).join(', ') || '(none)';
  throw new BatchProcessorError(Status.NOT_FOUND, `Run ${id} has no route "${route}". Its routes are: ${names}.`);
}

function parseNumber(text: string): number | bigint {
  return isInteger(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);
}
