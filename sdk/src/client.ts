import type { Client, CompatServiceDefinition } from 'nice-grpc';
import { randomUUID } from 'node:crypto';
import { Batches } from './batches';
import { Connection, type ConnectOptions } from './connection';
import { Definitions } from './definitions';
import { cancelRuns, pauseRuns, resumeRuns, type CancelOptions, type PauseOptions, type Selector } from './control';
import { invalid } from './errors';
import type { Dataset, DatasetServiceClient } from './generated/rowcall/v1/dataset';
import { Input, type Job } from './generated/rowcall/v1/job';
import { type PackageServiceClient, PackageServiceDefinition } from './generated/rowcall/v1/package';
import {
  Submission,
  type CheckJobResponse,
  type ListRunsRequest,
  type SchedulerServiceClient,
} from './generated/rowcall/v1/scheduler';
import { type UserServiceClient, UserServiceDefinition } from './generated/rowcall/v1/user';
import { type ScriptServiceClient, ScriptServiceDefinition } from './generated/rowcall/v1/script';
import { toJob, toWorkflow, type JobSpec, type WorkflowSpec } from './job-spec';
import type { Loan } from './embedding';
import type { Handler, InputRow, OutputRow } from './handler';
import { checkOptions } from './options';
import type { Run } from './run';
import { RunHandle, type WaitOptions } from './run-handle';
import type { Row } from './run-results';
import { upload, type InputSource, type UploadOptions } from './upload';

export interface StartOptions<In = InputRow, Out = unknown> extends Partial<Submission> {
  /** The function to call for each row. Only a client from `openRowcall` can take one. */
  handler?: Handler<In, Out>;
  /** Rows from this process, uploaded and read with the settings in `job.input`. (`job.input.file` is the server's.) */
  input?: InputSource;
  /** See `upload`. */
  inputName?: string;
  /** Is given the run that would go on or be fetched again, if any. A reason against that is RESTART_FAILED. */
  beforeStart?: (earlier: Run | undefined) => Promise<string | undefined>;
  /** Aborts the upload and the submission. */
  signal?: AbortSignal;
}

export type RunOptions<In = InputRow, Out = unknown> = StartOptions<In, Out> & WaitOptions;

export interface ListOptions extends Partial<
  Pick<ListRunsRequest, 'name' | 'state' | 'correlationId' | 'parent' | 'pageSize'>
> {
  signal?: AbortSignal;
}

const INPUT_OPTIONS = ['handler', 'input', 'inputName', 'signal'];
const START_OPTIONS = [...INPUT_OPTIONS, 'beforeStart', ...Object.keys(Submission.create())];

/** Connects lazily. The default address is that of a plain `rowcall serve`. */
export function connect(address = '127.0.0.1:4386', options: ConnectOptions = {}): RowcallClient {
  return new RowcallClient(address, options);
}

export class RowcallClient {
  /** @internal */
  private readonly connection: Connection;

  constructor(
    readonly address: string,
    options: ConnectOptions = {},
  ) {
    this.connection = new Connection(address, options);
  }

  /** The generated client, for whatever this class does not wrap. */
  get scheduler(): SchedulerServiceClient {
    return this.connection.scheduler;
  }

  /** The generated client of any of rowcall's services, as in `service(ProgressServiceDefinition)`. */
  service<Service extends CompatServiceDefinition>(definition: Service): Client<Service> {
    return this.connection.service(definition);
  }

  /** Stored jobs and their triggers. */
  get definitions(): Definitions {
    return new Definitions(this.connection);
  }

  /** What has been loaded into tables, and its rollback. */
  get batches(): Batches {
    return new Batches(this.connection);
  }

  get users(): UserServiceClient {
    return this.service(UserServiceDefinition);
  }

  get datasets(): DatasetServiceClient {
    return this.connection.datasets;
  }

  /** The workflow files on the server. */
  get packages(): PackageServiceClient {
    return this.service(PackageServiceDefinition);
  }

  get scripts(): ScriptServiceClient {
    return this.service(ScriptServiceDefinition);
  }

  /**
   * Runs a job or a workflow and waits. How it went is in `result`. If this process dies, the run stops.
   * @throws BatchProcessorError if the job or its input is invalid. Nothing was called then.
   * @throws AbortError if the signal aborts before there is a run.
   */
  async run<In = InputRow, Out = unknown>(
    job: JobSpec | WorkflowSpec,
    options: RunOptions<In, Out> = {},
  ): Promise<Run<OutputRow<In, Out>>> {
    checkOptions(options, [...START_OPTIONS, 'onProgress']);
    const loan = this.lend(options);
    try {
      return (await (await this.submit(job, options, true, loan)).attend(options)) as Run<OutputRow<In, Out>>;
    } finally {
      loan?.end();
    }
  }

  /**
   * Starts a run that goes on by itself.
   * @throws BatchProcessorError if the job or its input is invalid.
   */
  async start<In = InputRow, Out = unknown>(
    job: JobSpec | WorkflowSpec,
    options: StartOptions<In, Out> = {},
  ): Promise<RunHandle<OutputRow<In, Out>>> {
    checkOptions(options, START_OPTIONS);
    const loan = this.lend(options);
    const handle = this.submit(job, options, false, loan);
    // Services inside a program stop with it, so the run's lease is held to show others that the program is alive.
    if (this.connection.embedded)
      void handle
        .then((it) => it.attend({}))
        .catch(() => {})
        .finally(() => loan?.end());
    return handle;
  }

  /** A handle for a run that was started anywhere, at any time. Given what `run` returned, its rows are typed. */
  handle<Output = Row>(run: string | Run<Output>): RunHandle<Output> {
    return new RunHandle(this.connection, typeof run === 'string' ? run : run.id);
  }

  /** Checks a job against its input and its service. @throws BatchProcessorError with what is wrong. */
  async check<In = InputRow>(
    spec: JobSpec,
    options: Pick<StartOptions<In>, 'handler' | 'input' | 'inputName' | 'signal'> = {},
  ): Promise<CheckJobResponse> {
    checkOptions(options, INPUT_OPTIONS);
    // A check calls nothing, so the closure need only be named.
    const loan = this.lend(options);
    loan?.end();
    const job = await this.withInput(spec, options, loan);
    return this.connection.call(() => this.scheduler.checkJob({ job }, { signal: options.signal }), options.signal);
  }

  /** Newest first, fetching pages as they are needed. */
  async *runs(options: ListOptions = {}): AsyncGenerator<Run> {
    checkOptions(options, ['name', 'state', 'correlationId', 'parent', 'pageSize', 'signal']);
    const { signal, ...filter } = options;
    const fetch = (pageToken: string) => this.scheduler.listRuns({ ...filter, pageToken }, { signal });
    for await (const page of this.connection.pages(fetch, signal)) yield* page.runs as Run[];
  }

  /** Resolves once the runs' calls in flight are committed. Like the next two, it returns the runs it selected. */
  pause(runs: Selector, options: PauseOptions = {}): Promise<Run[]> {
    return pauseRuns(this.connection, runs, options);
  }

  resume(runs: Selector): Promise<Run[]> {
    return resumeRuns(this.connection, runs);
  }

  cancel(runs: Selector, options: CancelOptions = {}): Promise<Run[]> {
    return cancelRuns(this.connection, runs, options);
  }

  /** Reads rows into the store, for any number of jobs to name as `input.dataset`. */
  upload(source: InputSource, options: UploadOptions = {}): Promise<Dataset> {
    return upload(this.connection, source, options);
  }

  async close(): Promise<void> {
    await this.connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal */
  private lend({ handler }: StartOptions<never>): Loan | undefined {
    return handler === undefined ? undefined : this.connection.lend(handler);
  }

  /** @internal */
  private async submit(
    spec: JobSpec | WorkflowSpec,
    options: StartOptions<never>,
    attached: boolean,
    loan?: Loan,
  ): Promise<RunHandle> {
    const { signal, input, beforeStart } = options;
    if ('nodes' in spec && input !== undefined)
      throw invalid('A workflow takes no input. Upload it, and give a node its id as input.dataset.');
    if ('nodes' in spec && loan) throw invalid("A workflow takes no closure. Give its nodes' jobs handler.file.");
    const work = 'nodes' in spec ? { workflow: toWorkflow(spec) } : { job: await this.withInput(spec, options, loan) };
    // With a request id, a submission whose answer was lost can be sent again.
    const request = { ...work, attached, options: { ...options, requestId: options.requestId || randomUUID() } };
    if (beforeStart) {
      const earlier = (await this.connection.call(() => this.scheduler.findRun(request, { signal }), signal)).run as
        Run | undefined;
      const message = await beforeStart(earlier);
      if (earlier && message)
        return new RunHandle(this.connection, earlier.id, { ...earlier, result: 'RESTART_FAILED', message });
    }
    const run = (await this.connection.call(() => this.scheduler.startRun(request, { signal }), signal)).run as Run;
    loan?.rememberFor(run.id);
    return new RunHandle(this.connection, run.id, run);
  }

  /** @internal */
  private async withInput(spec: JobSpec, { input, inputName, signal }: StartOptions<never>, loan?: Loan): Promise<Job> {
    const job = toJob(loan ? { ...spec, handler: { closure: loan.name } } : spec);
    if (input === undefined) return job;
    const { id } = await this.upload(input, { name: inputName, settings: job.input, signal });
    return {
      ...job,
      input: Input.create({
        ...job.input,
        file: undefined,
        moreFiles: [],
        text: undefined,
        query: undefined,
        dataset: id,
      }),
    };
  }
}
