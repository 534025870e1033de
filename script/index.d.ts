/** The types of a rowcall script. This module has no code, so import it with `import type`. */

/** Filled in by the compilation test from the job and its input. In an editor it is empty, and any name may be read. */
export interface ThisJob {}

type Declared<Key extends string, Otherwise> = ThisJob extends Record<Key, infer Type> ? Type : Otherwise;
// oxlint-disable-next-line typescript/no-explicit-any
type Anything = Record<string, any>;

/** One row of the input, by column name. With record types, it is any one of them. */
export type Row = Declared<'row', Anything>;

/** The job's record types by name, as in `Records['Call']`. */
export type Records = Declared<'records', Record<string, Anything>>;

export interface Context<State = Anything, Model = Anything[string]> {
  /**
   * Belongs to the batch, and is saved with every checkpoint unless the script has module state. It may hold plain
   * objects, arrays, Maps, Sets, Dates and primitive values. Each batch starts with a copy of what `initialize` left here.
   */
  state: State;
  readonly parameters: Readonly<Declared<'parameters', Record<string, string>>>;
  readonly variables: Readonly<Declared<'variables', Anything>>;
  /** What `endTraining` returned, or else the state that `train` left. Undefined during training, and before any. */
  readonly model: Model;

  /** Sends a copy of the row to the main output, or down a route, whose name must not be empty. Only in `consume` and `drain`. */
  route(row: object, route?: string): void;
  /** Rejects the current row, and drops all that it routes. Only in `consume` and `train`, which go on to their end. */
  reject(message: string): void;
  /** Ends the batch after the current row, and begins another. Only in `consume`. */
  hintEndBatch(): void;
  /** Once this hook returns, discards all that the batch routed and rejects its rows. From `beginBatch` to `endBatch`. */
  cancelBatch(message: string): void;
  /** Adds a line to the run's log. */
  log(...values: unknown[]): void;

  /** The digest of the text in hexadecimal. Default: sha256. */
  hash(text: string, algorithm?: 'md5' | 'sha1' | 'sha256' | 'sha512'): string;
  /** The time as a clock in an IANA zone shows it, by a pattern such as `yyyy-MM-dd HH:mm`. Default zone: UTC. */
  formatDate(time: Date | number | string, pattern: string, timeZone?: string): string;
  /** The reverse of `formatDate`. Throws if the text does not fit the pattern. */
  parseDate(text: string, pattern: string, timeZone?: string): Date;
}
