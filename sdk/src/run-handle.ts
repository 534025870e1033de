import { Status } from 'nice-grpc';
import { randomUUID } from 'node:crypto';
import type { Connection } from './connection';
import { cancelRuns, pauseRuns, resumeRuns, type CancelOptions, type PauseOptions } from './control';
import { BatchProcessorError, invalid, isUnavailable } from './errors';
import { Run as RunMessage } from './generated/rowcall/v1/run';
import type { Loan } from './embedding';
import type { Handler } from './handler';
import { checkOptions } from './options';
import type { Run } from './run';
import { type Row, RunResults } from './run-results';
import { upload, type InputSource } from './upload';

export interface WaitOptions {
  /** Cancels the run. The promise then resolves once calls in flight are committed, with the result STOPPED. */
  signal?: AbortSignal;
  /** Called when the run has started, and whenever it changes. */
  onProgress?: (run: Run) => void;
}

export interface RedriveOptions extends WaitOptions {
  /** The rejects, edited. Rows are matched by `_line`. */
  corrections?: InputSource;
  /** Of the corrections. Default: UTF-8, unless the file starts with a byte order mark. */
  encoding?: string;
  /** Take every difference for an edit, also one that a spreadsheet makes by itself, such as `7` for `007`. */
  asTyped?: boolean;
  /** Replaces the job's `batch.size`. */
  batchSize?: number;
  /** Replaces the job's `cost.max`. */
  maxCost?: number;
  /** For a run whose handler was a closure. Default: the one that this client last ran it with. */
  handler?: Handler<never>;
}

/** One run. Any number of handles may point at it, from any process. */
export class RunHandle<Output = Row> extends RunResults<Output> {
  /** @internal */
  constructor(
    connection: Connection,
    id: string,
    /** What the request that made this handle answered. */
    readonly started?: Run,
  ) {
    super(connection, id);
  }

  /**
   * Yields the run now and as it changes, the last time with its `result`. Follows it across a server restart.
   * Leaving the loop or aborting leaves the run alone.
   */
  progress(options: { signal?: AbortSignal } = {}): AsyncGenerator<Run> {
    checkOptions(options, ['signal']);
    return this.watch(false, options.signal);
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

  /** Calls the rejected rows again and waits. If later nodes take this node's rows, the result is the workflow's run. */
  async redrive(options: RedriveOptions = {}): Promise<Run> {
    checkOptions(options, [
      'corrections',
      'encoding',
      'asTyped',
      'batchSize',
      'maxCost',
      'handler',
      'signal',
      'onProgress',
    ]);
    const loan = await this.lendAgain(options);
    try {
      return await (await this.startRedrive(options)).attend(options);
    } finally {
      loan?.end();
    }
  }

  /** @internal The stored job names its closure, so that name is used again. */
  private async lendAgain({ handler: given, signal }: RedriveOptions): Promise<Loan | undefined> {
    const { connection, id } = this;
    if (!connection.embedded && !given) return undefined;
    const { job } = await connection.call(() => connection.scheduler.getRun({ id }, { signal }), signal);
    const name = job?.handler?.closure;
    if (!name && given) throw invalid(`Run ${id} was not started with a closure, so its redrive takes no handler.`);
    if (!name) return undefined;
    const handler = given ?? connection.embedded?.handlerOf(id);
    if (!handler) throw invalid(`The handler of run ${id} was a closure. Give it again, as redrive({ handler }).`);
    const loan = connection.lend(handler, name);
    loan.rememberFor(id);
    return loan;
  }

  /** @internal */
  private async startRedrive(options: RedriveOptions): Promise<RunHandle> {
    const { corrections, encoding, asTyped, batchSize, maxCost, signal } = options;
    const reading = { settings: { encoding }, corrections: true, signal };
    const dataset = corrections === undefined ? undefined : (await upload(this.connection, corrections, reading)).id;
    const request = {
      id: this.id,
      corrections: dataset ? { dataset } : undefined,
      asTyped,
      batchSize,
      maxCost,
      requestId: randomUUID(),
      attached: true,
    };
    const { run } = await this.connection.call(() => this.connection.scheduler.redriveRun(request, { signal }), signal);
    return new RunHandle(this.connection, run!.id, run as Run);
  }

  /** @internal Holds an attached run's lease until it ends. */
  async attend({ signal, onProgress }: WaitOptions): Promise<Run> {
    if (this.started!.result !== 'UNSPECIFIED') return this.started!;
    // Should the request not get through, neither does the lease, and the run stops all the same.
    const cancel = (): void => void this.cancel().catch(() => {});
    signal?.addEventListener('abort', cancel);
    if (signal?.aborted) cancel();
    try {
      const ended = this.hold(onProgress);
      return await (this.connection.embedded?.track(ended, cancel) ?? ended);
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  }

  /** @internal */
  private async hold(onProgress: WaitOptions['onProgress']): Promise<Run> {
    let last = this.started!;
    onProgress?.(last);
    for await (last of this.watch(true)) onProgress?.(last);
    return last;
  }

  /** @internal */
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
}
