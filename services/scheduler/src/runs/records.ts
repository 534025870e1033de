import { Column, Entity, PrimaryColumn } from 'typeorm';
import { Execution, Plan } from '#contracts/executor';
import { Job, Notify } from '#contracts/job';
import { Report, RowCounts, type Result_Code, type Run, type Run_State } from '#contracts/run';
import { FreeTextColumn, MessageColumn } from '#platform/store/schema';

@Entity('rowcall_runs')
export class RunRecord {
  @PrimaryColumn() id!: string;
  /** Unique, so that of two submissions of the same run only one can create it. */
  @Column({ type: String, nullable: true }) identity!: string | null;
  /** Shared by the runs of one job over one input. */
  @Column() lineage!: string;
  @FreeTextColumn() name!: string;
  @FreeTextColumn() runIdentifier!: string;
  @FreeTextColumn() inputName!: string;
  @Column() dryRun!: boolean;

  @Column() tries!: number;
  /** See `Config.owner`. */
  @Column() owner!: string;
  @Column({ type: String }) state!: Run_State;
  @FreeTextColumn() message!: string;
  /** Null for a detached run. */
  @Column({ type: Number, nullable: true }) leaseUntil!: number | null;
  @Column() createdAt!: number;
  @Column() startedAt!: number;
  @Column({ type: Number, nullable: true }) endedAt!: number | null;
  @FreeTextColumn() startedBy!: string;
  @FreeTextColumn() cancelledBy!: string;
  @MessageColumn(Notify) notify!: Notify | null;

  /** As the executor last described it. */
  @MessageColumn(Execution) execution!: Execution | null;
  /** For display only: its credentials are masked. */
  @MessageColumn(Job) job!: Job;
  /** Kept until the executor has started this try, so that a crash in between loses nothing. */
  @MessageColumn(Plan) plan!: Plan | null;
}

/** Which run a `request_id` started. */
@Entity('rowcall_requests')
export class RequestRecord {
  @PrimaryColumn() id!: string;
  @Column() run!: string;
}

/** All that is kept of a pruned run that had an identifier, so that it never runs again unasked. */
@Entity('rowcall_pruned')
export class PrunedRecord {
  @PrimaryColumn() identity!: string;
  @Column() run!: string;
  @Column({ type: String }) state!: Run_State;
}

/** A job on its own is a workflow whose one node is called "job". */
export function executionId(runId: string): string {
  return `${runId}/job`;
}

/** The run as clients see it. `answer` is for a request that did not get to start it. */
export function toRun(record: RunRecord, answer?: { result: Result_Code; message: string }): Run {
  const { id, name, runIdentifier, inputName, dryRun, tries, state, message, execution } = record;
  return {
    id,
    result: state === 'RUNNING' || state === 'STOPPING' ? 'UNSPECIFIED' : state,
    rows: execution?.rows ?? RowCounts.create(),
    partitions: execution?.partitions ?? 0,
    state,
    message,
    name,
    runIdentifier,
    inputName,
    tries,
    dryRun,
    createdAt: new Date(record.createdAt),
    startedAt: new Date(record.startedAt),
    endedAt: record.endedAt === null ? undefined : new Date(record.endedAt),
    outputDataset: execution?.outputDataset ?? '',
    rejectsDataset: execution?.rejectsDataset ?? '',
    report: execution?.report ?? Report.create(),
    ...answer,
  };
}
