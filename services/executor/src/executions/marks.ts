import { Entity, PrimaryColumn, type EntityManager } from 'typeorm';
import { insertNew } from '#platform/store/by-key';
import { FreeTextColumn } from '#platform/store/schema';

/** What is known of a row's calls besides its result. */
export type Mark =
  /** It may have been sent. Rows get this before they leave, and lose it when their attempt ends in good order. */
  | 'SENT'
  /** A call was refused, and did not take effect. */
  | 'REFUSED'
  /** The service may have acted on a call, or stored its key. */
  | 'UNCERTAIN'
  /** It may have been called by a version that kept no marks. */
  | 'UNRECORDED'
  /** This try leaves it without a result, after a call that may have taken effect and must not be repeated unasked. */
  | 'LEFT_IN_DOUBT'
  /** It has succeeded, and then work that its call left behind has failed. The mark's value says how. */
  | 'FAILED_LATE'
  /** It may have been called twice. */
  | 'REPEATED'
  /** It may have taken effect in a batch of another size, whose key no later call can have. */
  | 'REBATCHED'
  /** It is not to blame for its rejection, so the failure budget does not count it. */
  | 'EXEMPT'
  /** It was rejected and is being redriven, so it is no surprise if it is refused again. */
  | 'REDRIVEN'
  /** It has a new key: the mark's value is added to its usual seed. */
  | 'RENEWED'
  /** It keeps its key although it was corrected or moved: the mark's value is its seed. */
  | 'PINNED';

/** Each try has a history of its own, which starts as what its plan carried over. See `Plan.history`. */
export interface HistoryRef {
  execution: string;
  history: string;
}

/** A mark on consecutive rows of one partition. */
@Entity('rowcall_row_marks')
export class MarkRecord implements HistoryRef {
  @PrimaryColumn() execution!: string;
  @PrimaryColumn() history!: string;
  @PrimaryColumn() firstRow!: number;
  @PrimaryColumn({ type: String }) mark!: Mark;
  @PrimaryColumn() lastRow!: number;
  @FreeTextColumn() value!: string;
}

export type Span = Omit<MarkRecord, keyof HistoryRef>;

export function historyOf({ id }: { id: string }, { history }: { history: string }): HistoryRef {
  return { execution: id, history };
}

/** Gathers marks, joining those of consecutive rows. */
export class NewMarks {
  readonly spans: Span[] = [];
  private readonly latest = new Map<Mark, Span>();

  /** @param partitionStarts the rows that no span may reach from the row before. */
  constructor(private readonly partitionStarts: ReadonlySet<number> = new Set()) {}

  add(mark: Mark, row: number, value = ''): void {
    const latest = this.latest.get(mark);
    if (latest?.lastRow === row - 1 && latest.value === value && !this.partitionStarts.has(row)) {
      latest.lastRow = row;
      return;
    }
    const span = { mark, firstRow: row, lastRow: row, value };
    this.spans.push(span);
    this.latest.set(mark, span);
  }

  addAll(mark: Mark, rows: Iterable<number>): this {
    for (const row of rows) this.add(mark, row);
    return this;
  }

  async insert(db: EntityManager, ref: HistoryRef): Promise<void> {
    const records = this.spans.map((span) => ({ ...ref, ...span }));
    await insertNew(db, MarkRecord, records);
  }
}
