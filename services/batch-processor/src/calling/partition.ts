import { setMaxListeners } from 'node:events';
import type { ProcessRequest, ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import { refusalLimitOf } from '#job/jobs/attempts';
import { messageOf, Refusal } from '#platform/errors';
import { andThen, type Soon } from '#platform/soon';
import { splitBatches } from '#rows/batch-borders';
import { decodeKeepingText, splitBlock, type Row } from '#rows/block';
import { onAbort } from '#platform/waiting';
import { hasSideEffects } from '#job/kinds/kinds';
import { type CallError, isRetried, type OutputRows, type Reply } from '../targets/target';
import type { PartitionWorker } from '../targets/processor';
import { BatchQueue } from './batch-queue';
import { Caller } from './caller';
import { IdempotencyKeys } from './idempotency-key';
import { hasNextPage, type Outcome } from './outcome';
import { PendingCall } from './pending-call';
import { Permits } from './permits';
import { Recorder } from './recorder';
import { Results } from './results';
import { type OpenTarget, shareService, type Service } from './service';
import { type Step, StuckCalls } from './stuck-calls';
import { Waits } from './waits';

/**
 * Calls the service for the batches of one `Process` stream, `concurrency` at a time and starting in their order. In a
 * job without `batch`, each row is a batch.
 */
export class Partition implements PartitionWorker {
  private readonly batches = new BatchQueue();
  private readonly halt = new AbortController();
  private readonly handover = new AbortController();
  private readonly results: Results;
  private readonly permits: Permits;
  private readonly waits: Waits;
  private readonly keys: IdempotencyKeys;
  private service!: Service;
  private caller!: Caller;
  private recorder!: Recorder;
  private stuck!: StuckCalls;
  private calling = 0;
  private outage = false;
  private hasSucceeded = false;
  private hasAllRows = false;
  private readonly unsettled = new Set<PendingCall>();

  constructor(
    private readonly open: ProcessRequest_Open,
    send: (response: ProcessResponse) => void,
    private readonly openTarget: OpenTarget,
  ) {
    setMaxListeners(0, this.halt.signal, this.handover.signal);
    // A checkpoint is due at half the interval.
    this.results = new Results(send, (open.job?.commitInterval ?? 0) / 4, open.files);
    this.permits = new Permits(this.results, this.halt.signal);
    this.waits = new Waits(this.results);
    this.keys = new IdempotencyKeys(open.executionId);
  }

  receive({
    block,
    keySeeds,
    partsStored,
    permits,
    furtherPermits,
    stop,
    hasSucceeded,
    allSent,
  }: ProcessRequest): void {
    if (partsStored) this.results.noteStored(partsStored);
    this.keys.addSeeds(keySeeds);
    if (block) this.batches.add(splitBatches(splitBlock(block), this.open.borders!));
    if (permits) this.permits.grant(permits);
    if (furtherPermits) this.permits.grantFurther(furtherPermits);
    this.hasSucceeded ||= hasSucceeded ?? false;
    this.hasAllRows ||= allSent ?? false;
    this.outage ||= stop?.outage ?? false;
    if (stop?.finishRetries) this.batches.windDown();
    else if (stop?.handover) this.stop();
    else if (stop) this.stopCalling();
  }

  endInput(): void {
    this.batches.end();
    this.results.noteStored(Infinity);
  }

  stop(): void {
    this.stopCalling();
    this.handover.abort();
    this.results.noteStored(Infinity);
  }

  /** Resolves once every call has ended and every result is sent. */
  async run(): Promise<void> {
    try {
      await this.callAll();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.results.fault(messageOf(error));
    }
    this.results.flush();
  }

  /** Sends the results that it has been gathering. */
  flush(): void {
    this.results.flush();
  }

  /** Ends the try. The calls in flight finish, and no others start. */
  giveUp(reason: string): void {
    this.outage = true;
    this.results.fault(reason);
    this.stopCalling();
  }

  /** For a process that is about to end. Sends the finished results now, and leaves the other calls in doubt. */
  breakOff(reason: string): void {
    for (const { call, latestAttempt, page } of this.unsettled) {
      if (latestAttempt > 0 || page > 1) this.recorder.cutOff(call, reason);
    }
    // There is no recorder until the service has been opened.
    this.recorder?.leaveSuspects();
    this.results.fault(reason);
    this.results.flush();
  }

  private async callAll(): Promise<void> {
    using service = await shareService(this.open, this.openTarget);
    const { signal } = this.halt;
    using _ = onAbort(signal, () => service.health.changed.wake());
    this.service = service;
    this.caller = new Caller(service, this.permits, this.waits, this.results, signal, this.handover.signal);
    const partition = {
      samples: this.open.samples,
      files: this.open.files,
      hasOutage: () => this.outage,
      giveUp: (reason: string) => this.giveUp(reason),
      isCalling: () => this.calling > 0,
      hasAllRows: () => this.hasAllRows,
      hasSucceeded: () => this.hasSucceeded || service.health.hasSucceeded,
    };
    this.recorder = new Recorder(service, this.results, partition);
    this.stuck = new StuckCalls(service, partition, this.batches, this.waits, signal);

    await Promise.all(Array.from({ length: service.job.concurrency }, () => this.keepSlotBusy()));
    for (const pending of this.stuck.abandon()) this.settle(pending, { kind: 'abandoned' });
    this.recorder.blameSuspects();
    this.recorder.leaveSuspects();
  }

  private async keepSlotBusy(): Promise<void> {
    for (let round = 0; ;) {
      let step = this.stuck.isEmpty ? undefined : await this.stuck.next(round);
      round = step && this.service.health.isDown ? round + 1 : 0;
      if (!step) {
        const taken = this.batches.take();
        const batch = taken instanceof Promise ? await taken : taken;
        if (!batch) return;
        step = { batch };
      }
      this.calling++;
      const turn = this.service.stagger.wait();
      if (turn) await turn;
      const working = this.take(step);
      if (working) await working;
      this.calling--;
      this.results.flushIfEnough();
      if (this.calling === 0) this.service.health.changed.wake();
      if (this.batches.isEmpty) {
        // No more rows may come until these results are committed.
        if (this.calling === 0 && this.stuck.isEmpty) this.recorder.blameSuspects();
        this.results.hurry();
      }
      this.stopIfEnding();
    }
  }

  private take(step: Step): Soon<void> {
    if ('fault' in step) return this.giveUp(step.fault);
    if ('blame' in step) return this.settle(step.blame, this.caller.blame(step.blame));
    const pending = 'retry' in step ? step.retry : this.callFor(step.batch.map(decodeKeepingText));
    return pending && this.call(pending);
  }

  private call(pending: PendingCall, throttling?: CallError): Soon<void> {
    this.unsettled.add(pending);
    return andThen(this.caller.call(pending, throttling), (outcome) =>
      hasNextPage(outcome) ? this.followPages(pending, outcome) : this.finish(pending, outcome),
    );
  }

  private async followPages(pending: PendingCall, outcome: Outcome): Promise<void> {
    while (hasNextPage(outcome)) {
      pending = await this.turnPage(pending, outcome.reply);
      outcome = await this.caller.call(pending);
    }
    return this.finish(pending, outcome);
  }

  private finish(pending: PendingCall, outcome: Outcome): Soon<void> {
    this.settle(pending, outcome);
    if (outcome.kind !== 'succeeded') return;
    if (outcome.reply.throttling) return this.callAgain(pending, outcome.reply);
    if (!this.results.hasRoom) return this.results.room();
  }

  /** The rows of a batch that the reply asks to send again go on as a call of their own. */
  private async callAgain({ call, throttles, throttledMs }: PendingCall, reply: Reply): Promise<void> {
    await this.results.room();
    this.stopIfEnding();
    const rest = this.callFor(call.rows.filter((_, at) => isRetried(reply.outputs[at]!)));
    if (rest) await this.call(Object.assign(rest, { throttles, throttledMs }), reply.throttling);
  }

  /** Keeps the rows of a page that is not the last, and returns the call for the next. */
  private async turnPage(pending: PendingCall, reply: Reply): Promise<PendingCall> {
    this.recorder.noteReply(pending, reply);
    await this.caller.extend(pending, reply.outputs[0] as OutputRows);
    this.forget(pending);
    const next = pending.followedBy(reply.nextPage!);
    this.unsettled.add(next);
    return next;
  }

  /** Undefined if there is nothing to send. */
  private callFor(rows: Row[]): PendingCall | undefined {
    const { call, unfit } = this.service.target.prepare(rows);
    for (const { row, error } of unfit) {
      this.results.fail([row], { code: error.code, message: error.message, kind: 'UNFIT', mayHaveTakenEffect: false });
    }
    if (!call) return undefined;
    // A row that ends the run holds its batch back, to be sent whole once the row is corrected.
    if (unfit.length > 0) this.stopIfEnding();

    // A copy is made even in a dry run, since the next node of a workflow is checked against its rows.
    if (!this.open.dryRun || !hasSideEffects(this.service.job)) {
      return new PendingCall(call, this.keys.of(call.rows));
    }
    this.recorder.recordUnsent(call);
    return undefined;
  }

  private settle(pending: PendingCall, outcome: Outcome): void {
    if (outcome.kind === 'stuck') return this.stuck.add(pending);
    this.forget(pending);
    this.recorder.record(pending, outcome);
  }

  private forget(pending: PendingCall): void {
    this.unsettled.delete(pending);
    this.service.health.forget(pending);
    this.waits.end(pending);
  }

  /** The executor decides whether the run ends, but it need not be waited for to start no further call. */
  private stopIfEnding(): void {
    if (this.recorder.failedRows > this.open.failuresAllowed) this.stopCalling();
    else if (this.results.refusalsInARow >= refusalLimitOf(this.service.job)) this.batches.windDown();
  }

  private stopCalling(): void {
    this.halt.abort();
    this.batches.close();
  }
}
