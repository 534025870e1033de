// oxlint-disable-next-line typescript/no-explicit-any
type Anything = Record<string, any>;

/** One row of the input, by column name. A cell of a text file is a string, unless `input.types` says otherwise. */
export type InputRow = Anything;

/** What `setup` and `teardown` are given. */
export interface JobContext {
  readonly parameters: Readonly<Record<string, string>>;
  /** Each is of its declared type. */
  readonly variables: Readonly<Anything>;
  /** The value of `{secret:NAME}`, which from then on is masked in results, errors and the log. */
  secret(name: string): string;
  /** Adds a line to the run's log. */
  log(...values: unknown[]): void;
}

/** One attempt at a row, or at a batch. */
export interface Context extends JobContext {
  /** The same for every attempt at this row, through restarts and redrives. */
  readonly idempotencyKey: string;
  /** Aborts when the job's `timeout` is over. */
  readonly signal: AbortSignal;
  /** The row's line in the input. For a batch, that of its first row. */
  readonly line: number;
  /** For an input of several files, the one that has that line. Otherwise it is empty. */
  readonly file: string;
  /** Counted from 1, and from 1 again after a restart. */
  readonly attempt: number;

  /** Rejects the row, or the whole batch, as REJECTED. It throws, to leave the handler. */
  reject(message: string): never;
  /** Has the handler called again, after so many milliseconds or a time such as `'5s'`. It throws, like `reject`. */
  retry(options?: { after?: number | string }): never;
  /** Waits until the job's `rateLimit` allows one more call. The attempt itself has had one permit already. */
  permit(): Promise<void>;
  /** Runs `work`, unless an earlier attempt at this row has finished it: then it returns what that one got. */
  step<T>(name: string, work: () => T | PromiseLike<T>): Promise<T>;
}

/** The function that is called for each row. With `batch`, `In` and `Out` are arrays of the same length. */
export type Handler<In = InputRow, Out = unknown> = (row: In, ctx: Context) => Out | PromiseLike<Out>;

type Item<T> = T extends Iterable<infer Each> | AsyncIterable<infer Each> ? Each : T;
type Fields<T> = [Extract<T, object>] extends [never] ? unknown : Extract<T, object>;

/** A row of a handler's output, unless the job has `output.fields`: the input's columns, and the fields of the reply. */
export type OutputRow<In, Out> = Item<In> & Fields<Item<Extract<Awaited<Out>, object>>>;
