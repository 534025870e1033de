import type { EncodedRow, Row } from '#rows/block';
import { TOO_MANY_REPLY_KEYS } from '#rows/column-limit';
import { sourceOf } from '#rows/places';
import { type Call, isRejection, isRetried, type Reply } from '../targets/target';
import { describeReply, errorReply } from './error-replies';
import { type CallFailure, type Outcome, wasServedInVain } from './outcome';
import type { PendingCall } from './pending-call';
import type { Results } from './results';
import type { Service } from './service';

const DOUBTS_OF_AN_OUTAGE = 10;

export interface RecordedPartition {
  /** How many of its requests are to be shown to the user. */
  readonly samples: number;
  /** Whether its try is ending for something that is no row's fault. */
  hasOutage(): boolean;
  giveUp(reason: string): void;
}

/** Turns the outcome of each call of a partition into what becomes of its rows: a result, a rejection, or neither. */
export class Recorder {
  /** Calls that ended in doubt since the last answer. Whether they or the service are at fault is not yet known. */
  private readonly suspects: { rows: readonly Row[]; failure: CallFailure }[] = [];

  constructor(
    private readonly service: Service,
    private readonly results: Results,
    private readonly partition: RecordedPartition,
  ) {}

  /** With those that will have failed if the service turns out to be up. */
  get failedRows(): number {
    return this.suspects.reduce((sum, { rows }) => sum + rows.length, this.results.failedRows);
  }

  record(pending: PendingCall, outcome: Exclude<Outcome, { kind: 'stuck' }>): void {
    const { call } = pending;
    switch (outcome.kind) {
      case 'succeeded':
        this.noteReply(pending, outcome.reply);
        return this.recordOutputs(pending, outcome.reply);
      case 'rejected':
        this.sample(call, () => outcome.failure.message);
        if (this.service.health.doubtsInARow === 0) this.blameSuspects();
        return this.results.fail(call.rows, outcome.failure);
      case 'inDoubt':
        this.sample(call, () => outcome.failure.message);
        this.suspects.push({ rows: call.rows, failure: outcome.failure });
        if (this.service.health.doubtsInARow < DOUBTS_OF_AN_OUTAGE) return;
        return this.partition.giveUp(
          `The service has stopped answering: ${DOUBTS_OF_AN_OUTAGE} calls in a row timed out or were lost. ` +
            `The last: ${outcome.failure.message}`,
        );
      case 'fault':
        this.sample(call, () => outcome.message);
        this.partition.giveUp(`${outcome.message} (${pending.placeIn(this.results.files)})`);
        return this.leave(pending);
      case 'abandoned':
        return this.leave(pending);
    }
  }

  /** For a call that a dry run does not make. */
  recordUnsent(call: Call): void {
    this.sample(call, () => '');
    this.results.succeed(call.rows.map((row) => this.results.begin(row).finish([[]])));
  }

  /** For every reply, and so for each page of a row. */
  noteReply({ call, page }: PendingCall, reply: Reply): void {
    if (page === 1) this.sample(call, () => describeReply(call.rows, reply, this.results.files));
    this.blameSuspects();
    if (reply.masked) this.results.warn('Some replies held the value of a secret. The output has *** there.');
    if (reply.tooManyKeys) {
      this.results.blameJob();
      this.partition.giveUp(TOO_MANY_REPLY_KEYS);
    }
  }

  /** Rejects the rows of the calls in doubt, unless an outage explains them. */
  blameSuspects(): void {
    if (this.suspects.length === 0) return;
    if (this.partition.hasOutage() || this.service.health.doubtsInARow >= DOUBTS_OF_AN_OUTAGE) return;
    for (const { rows, failure } of this.suspects.splice(0)) this.results.fail(rows, failure);
  }

  /** For when the partition ends before it has learned whose fault they are. */
  leaveSuspects(): void {
    for (const { rows, failure } of this.suspects.splice(0)) this.leaveInDoubt(rows, failure);
  }

  /** For a call that the service may have acted on, and of which no more will be heard. */
  cutOff({ rows }: Call, message: string): void {
    this.leaveInDoubt(rows, { code: 'IN_DOUBT', message, kind: 'IN_DOUBT', mayHaveTakenEffect: true });
  }

  /** Successes go first. If a crash parts them from the failures, only rows that have failed are called again. */
  private recordOutputs(pending: PendingCall, { outputs, notes }: Reply): void {
    const { call, result, mayHaveTakenEffect } = pending;
    const { rows } = call;
    const succeeded: EncodedRow[] = [];
    outputs.forEach((output, at) => {
      if (!isRejection(output)) succeeded.push((result ?? this.results.begin(rows[at]!)).finish(output, notes?.[at]));
    });
    this.results.succeed(succeeded);
    outputs.forEach((output, at) => {
      if (!isRejection(output) || isRetried(output)) return;
      this.results.fail([rows[at]!], errorReply(pending.locate(output), mayHaveTakenEffect));
    });
  }

  /** The call's rows stay without a result. */
  private leave({ call, error, result, mayHaveTakenEffect }: PendingCall): void {
    if (!mayHaveTakenEffect) return;
    const isPartlyDone = result !== undefined || error?.mayBePartlyDone;
    const mustNotRepeat = (error && wasServedInVain(error)) || (isPartlyDone && this.service.job.atMostOnce);
    if (!mustNotRepeat) return this.results.leave(call.rows, { inDoubt: false });
    this.cutOff(call, error?.message ?? 'The run stopped when only some of the replies for this row had come.');
  }

  /** With `atMostOnce` the rows are rejected instead, since the next try would call them. */
  private leaveInDoubt(rows: readonly Row[], failure: CallFailure): void {
    const { job, policy } = this.service;
    if (job.atMostOnce) this.results.fail(rows, failure);
    else this.results.leave(rows, { inDoubt: !policy.idempotent });
  }

  private sample(call: Call, reply: () => string): void {
    if (this.results.samples >= this.partition.samples) return;
    this.results.sample({ ...sourceOf(call.rows[0], this.results.files), request: call.describe(), reply: reply() });
  }
}
