import { Column, Entity, PrimaryColumn } from 'typeorm';
import { Execution, Plan } from '#contracts/executor';
import { Timeline } from '#contracts/progress';
import { Report, type Run_State, type Stop_Cause } from '#contracts/run';
import { FreeTextColumn, MessageColumn } from '#platform/store/schema';
import { waitOf, type Waits } from './waits';

/** How often in a row a task may take its process down before its run fails. */
export const MAX_CRASHES = 5;

/** One try of an execution. Whatever names an earlier try can change nothing. */
export interface TryRef {
  id: string;
  try: number;
}

/** The calls of a try that have been refused in a row. */
export interface Refusals {
  count: number;
  /** Whether they have stopped the try. */
  isWall: boolean;
  /** The latest of them, whose rows have been rejected and charged to the budget. */
  charged: { firstRow: number; rows: number; repeatable: boolean }[];
}

@Entity('rowcall_executions')
export class ExecutionRecord implements TryRef {
  @PrimaryColumn() id!: string;
  @Column() try!: number;
  /** See `Config.owner`. */
  @Column() owner!: string;
  /** Grows with every change that watchers care about. */
  @Column() version!: number;
  @Column({ type: String }) state!: Run_State;
  /** What a STOPPING execution will become. */
  @Column({ type: String, nullable: true }) ending!: 'FAILED' | 'STOPPED' | null;
  @Column({ type: String }) stopCause!: Stop_Cause;
  /** See `Run.outage`. */
  @Column() outage!: boolean;
  @FreeTextColumn() message!: string;
  @Column({ type: Number, nullable: true }) leaseUntil!: number | null;

  @Column() total!: number;
  @Column() succeeded!: number;
  @Column() rejected!: number;
  /** Those of the rejected rows that the budget does not count: of a script's cancelled batches, or marked EXEMPT. */
  @Column({ name: 'cancelled' }) exemptRejects!: number;
  /** Null if the latest answer was not a refusal that may hold for all rows. */
  @Column({ type: 'simple-json', nullable: true }) refusals!: Refusals | null;
  @Column({ type: 'simple-json', nullable: true }) waits!: Waits | null;

  @Column() partitions!: number;
  /** The length of the plan's list of partitions with rows to call, and how far down that list this try has come. */
  @Column() openPartitions!: number;
  @Column() nextPartition!: number;
  @Column() activePartitions!: number;
  /** While it is RUNNING, those of the active partitions that have no worker. */
  @Column() queuedPartitions!: number;
  @Column() maxParallel!: number;
  /** Where its partitions wait for a worker. */
  @Column() queue!: string;
  /** Under a rate limit, the first moment that no partition has reserved. */
  @Column('double precision') nextPermitAt!: number;
  /** Under `cost.rateLimit`, the moment at which the limit will have made up for what has been spent. */
  @Column('double precision') costPaidUntil!: number;
  /** How often delivery has been claimed, over all tries. Only the latest claimant may deliver. */
  @Column() deliveries!: number;
  /** Deliveries of this try that have ended abruptly, with the one under way. */
  @Column() deliveryCrashes!: number;

  @Column() sourceDataset!: string;
  @Column() inputDataset!: string;
  @Column() outputDataset!: string;
  @Column() rejectsDataset!: string;
  /** Earlier results, of a script or of rows that have moved, while its tables hold those in place of `outputDataset`. */
  @Column() loadedDataset!: string;
  @MessageColumn(Report) report!: Report;
  @MessageColumn(Timeline) timeline?: Timeline | null;
}

/** Apart from its execution, because it is large and every checkpoint rewrites that row. */
@Entity('rowcall_plans')
export class PlanRecord {
  @PrimaryColumn() execution!: string;
  @MessageColumn(Plan) plan!: Plan;
}

/** A partition that is waiting for a worker or has one. Its row goes when it is done. */
@Entity('rowcall_partitions')
export class PartitionRecord {
  @PrimaryColumn() execution!: string;
  /** In the plan's `openPartitions`. */
  @PrimaryColumn() position!: number;
  @Column() claimed!: boolean;
  /** Grows with each claim. A checkpoint that carries an older one is refused. */
  @Column() attempt!: number;
  /** Of this attempt. It tells whether a checkpoint whose answer was lost got through. */
  @Column() checkpoints!: number;
  /** Attempts in a row that ended abruptly with nothing committed. */
  @Column() crashes!: number;
}

export function toExecution(record: ExecutionRecord): Execution {
  const { state, total, succeeded, rejected, report, activePartitions, queuedPartitions, deliveryCrashes } = record;
  const rows = { total, succeeded: succeeded - (report.load?.notLoaded ?? 0), rejected };
  const hasWorker = activePartitions > 0 ? queuedPartitions < activePartitions : deliveryCrashes > 0;
  const queued = state === 'RUNNING' && !hasWorker;
  return Execution.create({ ...record, rows, wait: waitOf(record), queued });
}

/** The rejected rows that count against the failure budget. */
export function failuresOf({ rejected, exemptRejects }: ExecutionRecord): number {
  return rejected - exemptRejects;
}
