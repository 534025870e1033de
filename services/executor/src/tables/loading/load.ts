import type { Convention } from '#contracts/batch_processor';
import type { Layout, Origin, Precedent } from '#contracts/dataset';
import type { LoadContent } from '#contracts/executor';
import type { Input, Job_Blanks } from '#contracts/job';
import type { EncodedRow, Row } from '#rows/block';
import type { Failure } from '#rows/reject';
import type { Ebatch } from './ebatch';
import type { DatabaseAddress } from '#connectors/databases/connect';

/** What one job of one run puts into one database. */
export interface Load {
  /** The same for every try and redrive. */
  id: string;
  /** How many earlier tries have committed. Each round is delivered at most once. */
  round: number;
  runId: string;
  address: DatabaseAddress;
  /** Undefined if ebatch is off. */
  ebatch: Ebatch | undefined;
  destinations: Destination[];
  /** The same with the results that are in the tables, if a script has been run again since. */
  loaded?: Destination[] | undefined;
  blanks: Job_Blanks;
  /** In a job that calls, the fields that copy the input. Empty text in any other is a reply's value, and no blank. */
  copiedFields?: string[] | undefined;
  content?: LoadContent | undefined;
  input?: LoadedInput;
  /** How values are read, the input's name for messages, and the job's for its precedents. */
  source: { job: string; name: string; input: Input; layout: Layout };
  /** The number of the last source row. Rows beyond it have no source row to reject, so none of them may be refused. */
  lastRow: number;
}

/** What a load read, as a rollback lists it. */
export interface LoadedInput {
  name: string;
  /** Of its rows. */
  digest: string;
  origin: Origin | undefined;
}

export interface Destination {
  /** Its key in the job: `output` or `routes.NAME`. */
  where: string;
  table: string;
  key: string[];
  onConflict: 'UNSPECIFIED' | 'REJECT' | 'SKIP' | 'UPDATE';
  /** Table column to its source, as in `Job.mapping`. */
  mapping?: Record<string, string>;
  /** Table column to a value for every row, as in `Job.parameters`. */
  parameters?: Record<string, string>;
  /** Empty while they are not known, as before a script has run. */
  fields: string[];
  /** Can be read many times. Rows that came from one source row share its number. Absent before the calls. */
  rows?: () => AsyncIterable<EncodedRow[]>;
  /** What `checkLoad` found in these same rows, which saves reading them once more. */
  conventions?: Conventions;
}

export type Results = Pick<Destination, 'fields' | 'rows'>;

export type Conventions = Record<string, Convention>;

/** A source row that is in none of the tables, and why. */
export type RefusedRow = Pick<Row, 'number' | 'line'> & Failure;

export interface Outcome {
  /** False if more rows were refused than allowed. Then nothing has changed, and there may be more such rows. */
  committed: boolean;
  ebatch: number | undefined;
  /** For this round. `skipped` counts the rows that `onConflict: SKIP` passed over. */
  tables: { table: string; rows: number; skipped: number }[];
  /** See `LoadReport.repeatOf`. */
  repeatOf?: string | undefined;
  /** In input order. */
  rejects: RefusedRow[];
  /** See `Report.precedents`. Unset unless it is committed. */
  precedents?: Precedent[];
}
