import type { Run as RunMessage, Report, RowCounts } from './generated/rowcall/v1/run';

/** A run, with the parts that the server always fills in. `Output` is the type of its output's rows. */
export type Run<Output = unknown> = RunMessage & {
  rows: RowCounts;
  report: Report;
  /** Never set. It carries the type to `client.handle(run)`. */
  readonly '~output'?: Output;
};
