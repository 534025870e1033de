import { setMaxListeners } from 'node:events';
import { hash } from 'node:crypto';
import type { ProcessRequest, ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import { messageOf, Refusal } from '#platform/errors';
import { splitBatches } from '#platform/rows/batch-borders';
import { decodeRow, encodeCells, splitBlock, type Row } from '#platform/rows/block';
import type { Failure } from '#platform/rows/reject';
import type { PartitionWorker } from '../threads/messages';
import { BatchQueue } from './batch-queue';
import { Caller } from './caller';
import { Permits } from './permits';
import { Results } from './results';
import { shareService, type Service } from './service';

const TIMEOUTS_OF_AN_OUTAGE = 10;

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
  private calling = 0;
  private outage = false;
  /** Calls that timed out since the last success. Whether they or the service are at fault is not yet known. */
  private suspects: { rows: readonly Row[]; failure: Failure }[] = [];

  constructor(
    private readonly open: ProcessRequest_Open,
    send: (response: ProcessResponse) => void,
  ) {
    setMaxListeners(0, this.halt.signal, this.handover.signal);
    // A checkpoint is due at half the interval.
    this.results = new Results(send, (open.job?.commitInterval ?? 0) / 4);
    this.permits = new Permits(() => this.results.wantPermit(), this.halt.signal);
  }

  receive({ block, permits, stop }: ProcessRequest): void {
    if (block) this.batches.add(splitBatches(splitBlock(block), this.open.borders!));
    if (permits) this.permits.grant(permits);
    this.outage ||= stop?.outage ?? false;
    if (stop?.finishRetries) this.batches.close();
    else if (stop?.handover) this.stop();
    else if (stop) this.stopCalling();
  }

  endInput(): void {
    this.batches.end();
  }

  stop(): void {
    this.stopCalling();
    this.handover.abort();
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

  private async callAll(): Promise<void> {
    using service = await shareService(this.open);
    const caller = new Caller(service, this.permits, this.results, this.halt.signal, this.handover.signal);
    const slot = async (): Promise<void> => {
      for (let batch = await this.batches.take(); batch; batch = await this.batches.take()) {
        this.calling++;
        await service.stagger.wait();
        await this.callBatch(batch.map(decodeRow), service, caller);
        this.calling--;
        if (this.batches.isEmpty) {
          // No more rows may come until these results are committed.
          if (this.calling === 0) this.blameSuspects(service);
          this.results.hurry();
        }
        this.stopIfOverBudget();
      }
    };
    await Promise.all(Array.from({ length: service.job.concurrency }, slot));
    this.blameSuspects(service);
  }

  private async callBatch(batch: Row[], service: Service, caller: Caller): Promise<void> {
    const { call, unfit } = service.target.prepare(batch);
    for (const { row, error } of unfit) this.results.fail([row], error);
    if (!call) return;
    // A row that ends the run holds its batch back, to be sent whole once the row is corrected.
    if (unfit.length > 0) this.stopIfOverBudget();

    const { rows } = call;
    const { line } = rows[0]!;
    const sampled = this.results.samples < this.open.samples;
    const { grpc, http, workflow } = this.open.job!;
    // A copy is made even in a dry run, since the next node of a workflow is checked against its rows.
    if (this.open.dryRun && (grpc || http || workflow)) {
      if (sampled) this.results.sample({ line, request: call.describe(), reply: '' });
      return this.results.succeed(rows, []);
    }

    const outcome = await caller.call(call, idempotencyKey(this.open.executionId, rows));
    if (outcome.kind === 'abandoned') return;
    if (sampled) {
      const reply = outcome.kind === 'succeeded' ? outcome.reply.describe() : outcome.message;
      this.results.sample({ line, request: call.describe(), reply });
    }
    switch (outcome.kind) {
      case 'succeeded':
        service.timeoutsInARow = 0;
        this.blameSuspects(service);
        if (outcome.reply.masked)
          this.results.warn('Some replies held the value of a secret. The output has *** there.');
        return this.results.succeed(rows, outcome.reply.outputs);
      case 'rejected':
        return this.results.fail(rows, outcome);
      case 'timedOut':
        this.suspects.push({ rows, failure: outcome });
        if (++service.timeoutsInARow < TIMEOUTS_OF_AN_OUTAGE) return;
        return this.giveUp(`The service has stopped answering: ${TIMEOUTS_OF_AN_OUTAGE} calls in a row timed out.`);
      case 'fault':
        return this.giveUp(`${outcome.message} (${rows.length > 1 ? 'in the batch from' : 'at'} line ${line})`);
    }
  }

  private blameSuspects(service: Service): void {
    if (this.outage || service.timeoutsInARow >= TIMEOUTS_OF_AN_OUTAGE) return;
    for (const { rows, failure } of this.suspects.splice(0)) this.results.fail(rows, failure);
  }

  private stopIfOverBudget(): void {
    const failed = this.suspects.reduce((sum, { rows }) => sum + rows.length, this.results.failedRows);
    if (failed > this.open.failuresAllowed) this.stopCalling();
  }

  private giveUp(reason: string): void {
    this.outage = true;
    this.results.fault(reason);
    this.stopCalling();
  }

  private stopCalling(): void {
    this.halt.abort();
    this.batches.close();
  }
}

/** The same for the same rows on every try, and new if one is corrected. Lines are left out: edits elsewhere move them. */
function idempotencyKey(executionId: string, rows: readonly Row[]): string {
  let text = executionId;
  for (const { number, cells } of rows) text += `\n${number}${encodeCells(cells)}`;
  return hash('sha256', text).slice(0, 32);
}
