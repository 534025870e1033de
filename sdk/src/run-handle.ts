import { isInteger, parse } from 'lossless-json';
import { Status } from 'nice-grpc';
import { randomUUID } from 'node:crypto';
import type { Connection } from './connection';
import { cancelRuns, pauseRuns, resumeRuns, type CancelOptions, type PauseOptions } from './control';
import { BatchProcessorError, isUnavailable } from './errors';
import { Run as RunMessage } from './generated/rowcall/v1/run';
import type { Run } from './run';
import { upload, type InputSource } from './upload';

/** Values are as in protobuf's JSON mapping, so a 64-bit field is a string. Other integers beyond 2^53 are bigints. */
export type Row = Record<string, unknown>;
export type Rejected = Row & { _line: number; _code: string; _error: string };

export interface WaitOptions {
  /** Cancels the run. The promise then resolves once calls in flight are committed, with the result STOPPED. */
  signal?: AbortSignal;
  /** Called when the run has started, and whenever it changes. */
  onProgress?: (run: Run) => void;
}

interface ReadOptions {
  /** Read what an unfinished run has so far, where that would be an error. */
  partial?: boolean;
  /** One of a script's named routes. Default: the main output. */
  route?: string;
  signal?: AbortSignal;
}

/** What one committed batch of a script sent down a route. */
export interface Part {
  /** Its place in input order, from 1. */
  batch: number;
  /** The bytes of a file, whose format follows from the ending of `fileName`. */
  download(fileName?: string): AsyncGenerator<Uint8Array>;
}

/** One run. Any number of handles may point at it, from any process. */
export class RunHandle {
  /** @internal */
  constructor(
    private readonly connection: Connection,
    readonly id: string,
    /** What the request that made this handle answered. */
    readonly started?: Run,
  ) {}

  /** @throws BatchProcessorError NOT_FOUND */
  async describe({ signal }: { signal?: AbortSignal } = {}): Promise<Run> {
    const { scheduler } = this.connection;
    return (await this.connection.call(() => scheduler.getRun({ id: this.id }, { signal }), signal)).run as Run;
  }

  /**
   * Yields the run now and as it changes, the last time with its `result`. Follows it across a server restart.
   * Leaving the loop or aborting leaves the run alone.
   */
  progress({ signal }: { signal?: AbortSignal } = {}): AsyncGenerator<Run> {
    return this.watch(false, signal);
  }

  /** Waits for the end. The result is UNKNOWN if the server stays away for longer than `reconnectTimeout`. */
  async result(options: { signal?: AbortSignal } = {}): Promise<Run> {
    let last;
    for await (last of this.progress(options));
    return last!;
  }

  /** Asks the run to stop once its calls in flight are committed. Does nothing if it has ended. */
  async cancel(options: CancelOptions = {}): Promise<Run> {
    return (await cancelRuns(this.connection, { id: this.id }, options))[0]!;
  }

  /** Resolves once the run's calls in flight are committed. Whoever waits for its result goes on waiting. */
  async pause(options: PauseOptions = {}): Promise<Run> {
    return (await pauseRuns(this.connection, { id: this.id }, options))[0]!;
  }

  /** For a run submitted with `pickup`: its results are stored, so the same submission is a new run from now on. */
  async confirmPickup(): Promise<void> {
    await this.connection.call(() => this.connection.scheduler.confirmPickup({ id: this.id }));
  }

  async resume(): Promise<Run> {
    return (await resumeRuns(this.connection, { id: this.id }))[0]!;
  }

  /** The run of one of a workflow's nodes. @throws BatchProcessorError NOT_FOUND if that node has not started. */
  async node(name: string): Promise<RunHandle> {
    const started = (await this.describe()).nodes.filter(({ run }) => run);
    const node = started.find((candidate) => candidate.name === name);
    if (node) return new RunHandle(this.connection, node.run);
    const known = started.length > 0 ? ` These have: ${started.map((each) => each.name).join(', ')}.` : '';
    throw new BatchProcessorError(Status.NOT_FOUND, `No node "${name}" of run ${this.id} has started.${known}`);
  }

  /** The output in input order. @throws BatchProcessorError FAILED_PRECONDITION unless the run has completed. */
  rows<T = Row>(options: ReadOptions = {}): AsyncGenerator<T> {
    return this.read('outputDataset', options);
  }

  /** The rows rejected so far: the input's columns, then `_line`, `_code` and `_error`. */
  rejects({ signal }: { signal?: AbortSignal } = {}): AsyncGenerator<Rejected> {
    return this.read('rejectsDataset', { partial: true, signal });
  }

  /** The output or the rejects as the bytes of a file, whose format follows from the ending of `fileName`. */
  async *download(what: 'output' | 'rejects', fileName = '', options: ReadOptions = {}): AsyncGenerator<Uint8Array> {
    const dataset = await this.dataset(`${what}Dataset`, {
      ...options,
      partial: options.partial || what === 'rejects',
    });
    if (dataset) yield* this.bytes(dataset, fileName, options.signal);
  }

  /** A script's output, batch by batch. Other runs have no parts. */
  async *parts(options: ReadOptions = {}): AsyncGenerator<Part> {
    const { signal } = options;
    const dataset = await this.dataset('outputDataset', options);
    if (!dataset) return;
    for await (const part of this.connection.datasets.listParts({ dataset }, { signal })) {
      yield { batch: part.batch, download: (fileName = '') => this.bytes(part.dataset, fileName, signal) };
    }
  }

  /** Calls the rejected rows again and waits. `corrections` is the rejects, edited: rows are matched by `_line`. */
  async redrive({ corrections, ...options }: WaitOptions & { corrections?: InputSource } = {}): Promise<Run> {
    const { signal } = options;
    const dataset = corrections === undefined ? undefined : (await upload(this.connection, corrections, { signal })).id;
    const request = {
      id: this.id,
      corrections: dataset ? { dataset } : undefined,
      requestId: randomUUID(),
      attached: true,
    };
    const { run } = await this.connection.call(() => this.connection.scheduler.redriveRun(request, { signal }), signal);
    return new RunHandle(this.connection, this.id, run as Run).attend(options);
  }

  /** @internal Holds an attached run's lease until it ends. */
  async attend({ signal, onProgress }: WaitOptions): Promise<Run> {
    let last = this.started!;
    if (last.result !== 'UNSPECIFIED') return last;
    // Should the request not get through, neither does the lease, and the run stops all the same.
    const cancel = (): void => void this.cancel().catch(() => {});
    signal?.addEventListener('abort', cancel);
    if (signal?.aborted) cancel();
    try {
      onProgress?.(last);
      for await (last of this.watch(true)) onProgress?.(last);
      return last;
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  }

  private async *watch(hold: boolean, signal?: AbortSignal): AsyncGenerator<Run> {
    let last = this.started;
    if (last && last.result !== 'UNSPECIFIED') return yield last;
    const open = () => this.connection.scheduler.watchRun({ id: this.id, hold }, { signal });
    try {
      for await (const { run } of this.connection.follow(open, signal)) yield (last = run as Run);
    } catch (error) {
      const storeIsFull = error instanceof BatchProcessorError && error.code === Status.RESOURCE_EXHAUSTED;
      if (!isUnavailable(error) && !storeIsFull) throw error;
      const known = last ?? (RunMessage.create({ id: this.id, rows: {}, report: {} }) as Run);
      yield { ...known, result: 'UNKNOWN', message: error.message };
    }
  }

  private async *read<T>(which: 'outputDataset' | 'rejectsDataset', options: ReadOptions): AsyncGenerator<T> {
    const dataset = await this.dataset(which, options);
    if (!dataset) return;
    for await (const { rows } of this.connection.datasets.readRows({ dataset }, { signal: options.signal })) {
      for (const { json } of rows) yield parse(json, null, parseNumber) as T;
    }
  }

  private async *bytes(dataset: string, fileName: string, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
    for await (const { chunk } of this.connection.datasets.download({ dataset, fileName }, { signal })) yield chunk;
  }

  private async dataset(
    which: 'outputDataset' | 'rejectsDataset',
    { partial, route, signal }: ReadOptions,
  ): Promise<string> {
    const run = await this.describe({ signal });
    if (partial || run.state === 'COMPLETED')
      return route && which === 'outputDataset' ? routeDataset(run, route) : run[which];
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
