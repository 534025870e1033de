import {
  ProcessRequest_Stop,
  type BatchProcessorServiceClient,
  type ProcessRequest,
  type ProcessRequest_Open,
} from '#contracts/batch_processor';
import type { Metrics } from '#platform/metrics';
import { Wakeup, Mailbox, onAbort } from '#platform/waiting';
import type { Stopwatch } from '../progress/stopwatch';
import type { CostMeter } from './cost-meter';
import type { Ledger } from '../checkpoints/ledger';
import type { Pacer } from './pacer';

export interface PartitionWork {
  processor: BatchProcessorServiceClient;
  open: ProcessRequest_Open;
  pacer: Pacer;
  /** Set if the job has `cost`. A call then waits for the meter first, and then for the pacer. */
  meter: CostMeter | undefined;
  metrics: Metrics;
  stopwatch: Stopwatch;
  ledger: Ledger;
  finishesRowsInFlight: boolean;
}

/** The processor took the stream and then broke it off, perhaps because of a row. */
export class ProcessorCrash extends Error {}

/** One attempt at a partition: rows go down a `Process` stream, and results come back and are committed. */
export class PartitionStream {
  private readonly requests = new Mailbox<Partial<ProcessRequest>>();
  private readonly stopFeeding = new AbortController();
  private readonly hangUp = new AbortController();
  private readonly changed = new Wakeup();
  /** Set if rows may have been called that the processor could not account for. */
  hasLostResults = false;
  private furtherPermitsWanted = 0;
  private accepted = false;
  private unanswered = 0;
  private allSent = false;
  private abandoned = false;
  private toldOfSuccess = false;

  constructor(private readonly work: PartitionWork) {
    this.requests.push({ open: { ...work.open, ...work.ledger.resume } });
  }

  /** Returns whether every row got a result. Whatever came back is committed first, also when this throws. */
  async run(): Promise<boolean> {
    const { ledger, pacer } = this.work;
    const committing = ledger.run((partsStored) => this.requests.push({ partsStored }));
    // Results that cannot be committed are not worth waiting for.
    committing.catch(() => this.hangUp.abort());
    const sending = [this.feed(), pacer.run((permits) => this.grant(permits), this.hangUp.signal), this.meter()];
    for (const task of sending) task.catch(() => this.stop());
    const outcomes = await Promise.allSettled([committing, ...sending, this.receive()]);
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    return this.isComplete();
  }

  /** Tells the processor that a call of this run has succeeded. */
  noteSuccess(): void {
    if (!this.toldOfSuccess) this.requests.push({ hasSucceeded: true });
    this.toldOfSuccess = true;
  }

  /** Calls in flight finish and are committed, so none is repeated. */
  stop(how: Partial<ProcessRequest_Stop> = {}): void {
    this.stopFeeding.abort();
    this.requests.push({ stop: ProcessRequest_Stop.create(how) });
  }

  /** Stops as soon as the kind of work allows. */
  halt(how: Partial<ProcessRequest_Stop> = {}): void {
    if (this.work.finishesRowsInFlight) return this.stop(how);
    this.abandoned = true;
    this.hangUp.abort();
  }

  private async feed(): Promise<void> {
    const { signal } = this.stopFeeding;
    // Rows that no processor has taken must not be recorded as sent.
    using _ = onAbort(signal, () => this.changed.wake());
    await this.changed.until(() => this.accepted || signal.aborted);
    if (signal.aborted) return;
    for await (const { block, rows, keySeeds } of this.work.ledger.admit(signal)) {
      this.unanswered += rows;
      this.requests.push({ block, keySeeds });
    }
    if (signal.aborted) return;
    this.allSent = true;
    this.requests.push({ allSent: true });
    this.endIfComplete();
  }

  /** Calls that are under way go first, so that they finish. */
  private grant(permits: number): void {
    const furtherPermits = Math.min(permits, this.furtherPermitsWanted);
    this.furtherPermitsWanted -= furtherPermits;
    if (furtherPermits > 0) this.requests.push({ furtherPermits });
    if (permits > furtherPermits) this.requests.push({ permits: permits - furtherPermits });
  }

  private async meter(): Promise<void> {
    const { meter, pacer } = this.work;
    const grant = (permits: number) => (pacer.isLimited ? pacer.want(permits) : this.requests.push({ permits }));
    await meter?.run(grant, this.hangUp.signal);
  }

  private async receive(): Promise<void> {
    const onHeader = (): void => {
      this.accepted = true;
      this.changed.wake();
    };
    const options = { signal: this.hangUp.signal, onHeader };
    try {
      for await (const response of this.work.processor.process(this.requests, options)) {
        this.work.stopwatch.observe(response.callSeconds);
        if (this.work.meter) this.work.meter.observe(response);
        else this.work.pacer.want(response.permitsWanted);
        this.furtherPermitsWanted += response.furtherPermitsWanted;
        this.work.pacer.want(response.furtherPermitsWanted);
        this.hasLostResults ||= response.resultsLost;
        this.unanswered -= this.work.ledger.add(response);
        this.work.metrics.retries.inc(response.retries);
        for (const seconds of response.callSeconds) this.work.metrics.callSeconds.observe(seconds);
        this.endIfComplete();
      }
    } catch (error) {
      if (this.abandoned) return;
      throw this.accepted ? new ProcessorCrash('The batch-processor broke off.', { cause: error }) : error;
    } finally {
      this.stopFeeding.abort();
      this.hangUp.abort();
      this.requests.end();
      this.work.ledger.end();
    }
  }

  private isComplete(): boolean {
    return this.allSent && this.unanswered === 0;
  }

  /** The stream stays open until the last result, because rate-limit permits are sent on it. */
  private endIfComplete(): void {
    if (this.isComplete()) this.requests.end();
  }
}
