import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { ScriptBatch, ScriptBatch_Route, ScriptBatch_Status } from '#contracts/batch_processor';
import { Layout } from '#contracts/dataset';
import { Input } from '#contracts/job';
import { BINARY, FreeTextColumn, MessageColumn } from '#platform/store/schema';
import type { Clues } from '#rows/values/clues';
import type { BlockSummary } from './block-summary';

@Entity('rowcall_datasets')
export class DatasetRecord {
  @PrimaryColumn() id!: string;
  /** The rows of `rejects` are encoded as `Reject`s, and its fields are the input's. Those of `routed` are a script's results. */
  @Column({ type: String }) kind!: 'input' | 'output' | 'routed' | 'rejects';
  @FreeTextColumn() name!: string;
  @Column('simple-json') fields!: string[];
  /** Whether a file made from it has a header row. */
  @Column() header!: boolean;
  /** See `Binding.openEnded`. */
  @Column({ type: Boolean }) openEnded = false;
  /** Of a script's results: how each route is shown. With no fields, it has all that were routed. */
  @Column('simple-json') routes: { name: string; fields: string[]; header: boolean }[] = [];
  /** Of an input's fields and rows. For an output, see `sourceDigestOf`. */
  @Column({ type: String }) digest = '';
  /** Of an input: whether some row has more or fewer cells than there are fields. */
  @Column({ type: Boolean }) ragged = false;
  /** Of an input: how its numbers and dates are spelled. Null if it is a corrected copy, or from the first release. */
  @Column('simple-json', { nullable: true }) clues: Clues | null = null;
  /** Whether it waits for a run however long that takes, out of the collector's reach. */
  @Column() held!: boolean;
  /** When it was last wanted. 0 once it is being deleted. */
  @Column() touchedAt!: number;
  /** Of an output whose rows are exactly an input's: that input. It then stores no blocks of its own. */
  @Column() viewOf!: string;
  /** Of the output rows of one long result: the execution that keeps them. Its blocks go by their places in it. */
  @Column({ type: String }) partOf = '';
  /**
   * The results that a database has refused or that have failed late, as a `RowSet`, or "" if there are none. They stay
   * in their blocks, and readers leave them out. A try that may give these rows new results therefore works on a copy.
   */
  @Column() withdrawn!: string;
  @MessageColumn(Layout) layout: Layout | null = null;
  /** What an input was read with. */
  @MessageColumn(Input) settings: Input | null = null;
}

/** Rows in the order of their numbers. A result block never reaches across a partition's border. */
@Entity('rowcall_blocks')
export class BlockRecord {
  @PrimaryColumn() dataset!: string;
  @PrimaryColumn() firstRow!: number;
  @Column() rowCount!: number;
  @Column() size!: number;
  /** Which rows it holds, so that a restart learns what is done without reading any. */
  @Column('simple-json') spans!: [first: number, last: number][];
  /** Only in an `output`. Where it is null, each result is one row. */
  @Column('simple-json', { nullable: true }) summary?: BlockSummary | null;
  @Column({ type: BINARY }) data!: Buffer;
}

/** A segment of a script's results, written in the same transactions as their blocks. */
@Entity('rowcall_script_batches')
export class SegmentRecord implements ScriptBatch {
  @PrimaryColumn() dataset!: string;
  @PrimaryColumn() firstRow!: number;
  @Column() lastRow!: number;
  @Column({ type: String }) status!: ScriptBatch_Status;
  @Column('simple-json') routes!: ScriptBatch_Route[];
  @FreeTextColumn() reason!: string;
  @Column() state!: string;
  @Column() drained!: string;
}
