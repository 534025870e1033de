import { Column, Entity, PrimaryColumn } from 'typeorm';
import { Execution, Plan } from '#contracts/executor';
import { Job, Notify } from '#contracts/job';
import { Progress, type Result_Code, Run, type Run_State, type Stop_Cause } from '#contracts/run';
import { Graph } from '#contracts/workflow';
import { hasEnded } from '#job/jobs/states';
import { FreeTextColumn, MessageColumn } from '#platform/store/schema';

@Entity('rowcall_runs')
export class RunRecord {
  @PrimaryColumn() id!: string;
  /** A job has an execution, and a workflow has a graph whose nodes are runs. */
  @Column({ type: String }) kind: 'JOB' | 'WORKFLOW' = 'JOB';
  /** Unique, so that of two submissions of the same run only one can create it. */
  @Column({ type: String, nullable: true }) identity!: string | null;
  /** Shared by the runs of one job over one input. */
  @Column({ type: String }) lineage = '';
  @FreeTextColumn() name!: string;
  @FreeTextColumn() runIdentifier: string = '';
  @FreeTextColumn() inputName!: string;
  /** Of the rows that a job last read, which it outlasts. */
  @Column({ type: String }) inputDigest = '';
  @FreeTextColumn() correlationId: string = '';
  @Column({ type: Boolean }) dryRun = false;
  /** While its caller has yet to store its results, a digest of what they are the results of. */
  @Column({ type: String }) pickup = '';
  /** The workflow that this is a node of, or the run that invoked this for a row. Empty at the top. */
  @Column({ type: String }) parent = '';
  @FreeTextColumn() node: string = '';
  /** Which try of its workflow started this try. 0 if none did. */
  @Column({ type: Number }) parentTry = 0;

  @Column({ type: Number }) tries = 0;
  /** See `Run.revision`. */
  @Column({ type: Number }) revision = 0;
  /** See `Config.owner`. */
  @Column() owner!: string;
  @Column({ type: String }) state!: Run_State;
  /** Where the state alone does not tell it. */
  @Column({ type: String, nullable: true }) result!: Result_Code | null;
  @Column({ type: String }) stopCause!: Stop_Cause;
  @FreeTextColumn() message!: string;
  /** Whether its message and warnings, or those of its nodes, may quote values of a job. See `mayQuoteJob`. */
  @Column({ type: Boolean }) quotesJob = false;
  /** Null for a detached run. */
  @Column({ type: Number, nullable: true }) leaseUntil!: number | null;
  @Column() createdAt!: number;
  @Column() startedAt!: number;
  @Column({ type: Number, nullable: true }) endedAt!: number | null;
  /** How long the tries before this one took. */
  @Column({ type: Number }) earlierMillis = 0;
  @FreeTextColumn() createdBy: string = '';
  @FreeTextColumn() startedBy!: string;
  @FreeTextColumn() pausedBy!: string;
  /** When a pause turns into a stop. */
  @Column({ type: Number, nullable: true }) pausedUntil!: number | null;
  @FreeTextColumn() cancelledBy!: string;
  /** The nodes that must not start in this try, nor any that depend on them. */
  @Column('simple-json') cancelledNodes!: string[];
  @MessageColumn(Notify) notify: Notify | null = null;

  /** As the executor last described it. */
  @MessageColumn(Execution) execution: Execution | null = null;
  /** How a workflow's nodes stand. Its `execution` holds nothing but the sum of its nodes' rows. */
  @MessageColumn(Progress) progress: Progress | null = null;
  /** For display only: its credentials are masked. */
  @MessageColumn(Job) job: Job = Job.create();
  /** The job with its credentials, while the executor has none because its service could not be asked. */
  @MessageColumn(Job) unpreparedJob: Job | null = null;
  /** Kept until the executor has started this try, so that a crash in between loses nothing. */
  @MessageColumn(Plan) plan!: Plan | null;
}

/** What a workflow's latest try runs. Apart from the run, because it is large and never changes. */
@Entity('rowcall_graphs')
export class GraphRecord {
  @PrimaryColumn() run!: string;
  @MessageColumn(Graph) graph!: Graph;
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

/** The code of a row whose error names the template or parameter that gave the bad value. */
export const QUOTES_JOB = 'BAD_VALUE';

export function mayQuoteJob({ quotesJob, execution }: RunRecord): boolean {
  return quotesJob || execution?.report?.failureCode === QUOTES_JOB;
}

export const RUN_QUEUE = 'runs';

export function runTaskId({ id, tries }: Pick<RunRecord, 'id' | 'tries'>): string {
  return `${id}/${tries}`;
}

/** Every job, a workflow's node too, has a run of its own with one execution. */
export function executionId(runId: string): string {
  return `${runId}/job`;
}

export function executionRef({ id, tries }: RunRecord): { id: string; try: number } {
  return { id: executionId(id), try: tries };
}

/** The run as clients see it. */
export function toRun(record: RunRecord): Run {
  const { id, state, execution } = record;
  return Run.create({
    ...record,
    result: hasEnded(record) ? (record.result ?? (state as Result_Code)) : 'UNSPECIFIED',
    rows: execution?.rows ?? {},
    partitions: execution?.partitions ?? 0,
    outage: state === 'FAILED' && (execution?.outage ?? false),
    stopCause: state === 'STOPPING' || state === 'STOPPED' ? record.stopCause : 'UNSPECIFIED',
    wait: state === 'RUNNING' ? execution?.wait : undefined,
    queued: state === 'RUNNING' && (execution?.queued ?? false),
    nodes: record.progress?.nodes ?? [],
    createdAt: new Date(record.createdAt),
    startedAt: new Date(record.startedAt),
    endedAt: record.endedAt === null ? undefined : new Date(record.endedAt),
    outputDataset: execution?.outputDataset ?? '',
    rejectsDataset: execution?.rejectsDataset ?? '',
    execution: execution?.outputDataset ? executionId(id) : '',
    report: execution?.report ?? {},
  });
}
