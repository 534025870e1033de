import type { Convention } from '#contracts/batch_processor';
import type { Layout, Origin, Precedent } from '#contracts/dataset';
import type { LoadContent } from '#contracts/executor';
import type { Ebatch as EbatchSettings, Input, Job_Blanks } from '#contracts/job';
import type { LoadReport_Table } from '#contracts/run';
import type { EncodedRow, Row } from '#rows/block';
import type { Failure } from '#rows/reject';
import type { RowMoves } from '../../datasets/row-moves';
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
  /** Set if more rows have since been put among those. `loaded` has the numbers that they had then. */
  moved?: RowMoves | undefined;
  blanks: Job_Blanks;
  /** In a job that calls, the fields that copy the input. Empty text in any other is a reply's value, and no blank. */
  copiedFields?: string[] | undefined;
  content?: LoadContent | undefined;
  /** In a node that others feed: the same for all loads whose rows go back to one input. See `Layout.sourceDigest`. */
  sourceDigest?: string | undefined;
  input?: LoadedInput;
  /** How values are read, the input's name for messages, and the job's for its precedents. */
  source: { job: string; name: string; input: Input; layout: Layout };
  /** The number of the last source row. Rows beyond it have no source row to reject, so none of them may be refused. */
  lastRow: number;
}

/** The ebatch that a load's rows belong to, with its defaults filled in. */
export type Ebatch = Required<EbatchSettings>;

/** What a load read, as a rollback lists it. */
export interface LoadedInput {
  name: string;
  /** Of its rows, before any corrections. */
  digest: string;
  /** The id of the dataset that has them with corrections, if there are any. */
  corrections?: string | undefined;
  origin: Origin | undefined;
}

export interface Destination {
  /** Its key in the job: `output` or `routes.NAME`. */
  where: string;
  table: string;
  key: string[];
  onConflict: 'UNSPECIFIED' | 'REJECT' | 'SKIP' | 'UPDATE';
  /** Set with `action: UPDATE`. */
  update?: UpdateSettings | undefined;
  /** Table column to its source, as in `Job.mapping`. */
  mapping?: Record<string, string>;
  /** Table column to a value for every row, as in `Job.parameters`. */
  parameters?: Record<string, string>;
  /** Empty while they are not known, as before a script has run. */
  fields: string[];
  /** Can be read many times. Rows that came from one source row share its number. Absent before the calls. */
  rows?: () => AsyncIterable<EncodedRow[]>;
  /** The same rows as they are stored, if they are. */
  blocks?: (() => AsyncIterable<Buffer>) | undefined;
  /** What `checkLoad` found in these same rows, which saves reading them once more. */
  conventions?: Conventions;
}

export interface UpdateSettings {
  unchanged: string[];
  /** For each of the destination's fields. */
  origins: FieldOrigin[];
  /** Whether no schema says what the replies hold. Keys for which the table has no column are then left out. */
  openEnded?: boolean;
  /** Whether a reply's empty text cannot be told from a field that is unset, as in protobuf. */
  emptyIsUnset?: boolean;
}

export interface FieldOrigin {
  /** Without a prefix such as `reply.`. */
  name: string;
  /** An `input` field is never written, a `reply` field unless it echoes the input, and a `chosen` one always. */
  from: 'input' | 'reply' | 'chosen';
  /** The name of the input's column that a reply's field may be an echo of. */
  echoes?: string | undefined;
  /** Whether `output.fields` picks it from the reply in so many words, as `reply.NAME` or `PATH as NAME`. */
  isPicked?: boolean;
  /** See `Binding.unsetNames`. */
  unsetName?: string | undefined;
}

/** Whether it can change rows that were there before. */
export function updatesRows({ update, onConflict }: Pick<Destination, 'update' | 'onConflict'>): boolean {
  return update !== undefined || onConflict === 'UPDATE';
}

/** Of a load that has a content: it copies its rows, and then has a mapping, or else has them from a script. */
export function areScripted({ destinations }: Load): boolean {
  return destinations.every(({ mapping }) => !mapping);
}

export type Results = Pick<Destination, 'fields' | 'rows'>;

export type Conventions = Record<string, Convention>;

/** A source row that is in none of the tables, and why. */
export type RefusedRow = Pick<Row, 'number' | 'line'> & Failure;

export interface Outcome {
  /** False if more rows were refused than allowed. Then nothing has changed, and there may be more such rows. */
  committed: boolean;
  ebatch: number | undefined;
  /** For this round. An outcome that is older than `updated` lacks it. */
  tables: LoadReport_Table[];
  warnings?: string[];
  /** See `LoadReport.repeatOf`. */
  repeatOf?: string | undefined;
  /** Whether it has passed over rows that are in another ebatch, so that its own does not show if all are there. */
  isScattered?: boolean | undefined;
  /** Whether its first round was loaded by a release that took a blank cell for empty text. */
  keepsEmptyText?: boolean | undefined;
  /** In input order. */
  rejects: RefusedRow[];
  /** See `Report.precedents`. Unset unless it is committed. */
  precedents?: Precedent[];
}
