import type { Run as RunMessage, Report, RowCounts } from './generated/rowcall/v1/run';

/** A run, with the parts that the server always fills in. */
export type Run = RunMessage & { rows: RowCounts; report: Report };
