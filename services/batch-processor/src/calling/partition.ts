import { setMaxListeners } from 'node:events';
import { hash } from 'node:crypto';
import type { ProcessRequest, ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import { messageOf, Refusal } from '#platform/errors';
import { decodeRow, splitBlock, type Row } from '#platform/rows/block';
import type { Failure } from '#platform/rows/reject';
import { RowError } from '../targets/target';
import type { PartitionWorker } from '../threads/messages';
import { Caller } from './caller';
import { Permits } from './permits';
import { Results } from './results';
import { RowQueue } from './row-queue';
import { shareService, type Service } from './service';

const TIMEOUTS_OF_AN_OUTAGE = 10;

/** Calls the service for the rows of one `Process` stream, `concurrency` at a time and starting in their order. */
export class Partition implements PartitionWorker {
  private readonly rows = new RowQueue();
  private readonly halt = new AbortController();
  private readonly handover = new AbortController();
  private readonly results: Results;
  private readonly permits: Permits;
  private calling = 0;
  private outage = false;
  /** Rows that timed out since the last success. Whether they or the service are at fault is not yet known. */
  private suspects: { row: Row; failure: Failure }[] = [];

  constructor(
    private readonly open: ProcessRequest_Open,
    send: (response: ProcessResponse) => void,
  ) {
    setMaxListeners(0, this.halt.signal, this.handover.signal);
    this.results = new Results(send);
    this.permits = new Permits(() => this.results.wantPermit(), this.halt.signal);
  }

  receive({ block, permits, stop }: ProcessRequest): void {
    if (block) this.rows.add(splitBlock(block));
    if (permits) this.permits.grant(permits);
    this.outage ||= stop?.outage ?? false;
    if (stop?.finishRetries) this.rows.close();
    else if (stop?.handover) this.stop();
    else if (stop) this.stopCalling();
  }

  endInput(): void {
    this.rows.end();
  }

  stop(): void {
    this.stopCalling();
    this.handover.abort();
  }

  /** Resolves once every call has ended and every result is sent. */
  async run(): Promise<void> {
    try {
      await this.callAll(this.open);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.results.fault(messageOf(error));
    }
    this.results.flush();
  }

  private async callAll(open: ProcessRequest_Open): Promise<void> {
    using service = await shareService(open);
    const caller = new Caller(service, this.permits, this.halt.signal, this.handover.signal);
    const slot = async (): Promise<void> => {
      for (let row = await this.rows.take(); row; row = await this.rows.take()) {
        this.calling++;
        await this.callOne(decodeRow(row), open, service, caller);
        this.calling--;
        if (this.rows.isEmpty) {
          // No more rows may come until these results are committed.
          if (this.calling === 0) this.blameSuspects(service);
          this.results.hurry();
        }
        if (this.results.failures + this.suspects.length > open.failuresAllowed) this.stopCalling();
      }
    };
    await Promise.all(Array.from({ length: service.job.concurrency }, slot));
    this.blameSuspects(service);
  }

  private async callOne(row: Row, open: ProcessRequest_Open, service: Service, caller: Caller): Promise<void> {
    let call;
    try {
      call = service.target.prepare(row);
    } catch (error) {
      if (!(error instanceof RowError)) throw error;
      return this.results.fail(row, error);
    }
    const sampled = this.results.samples < open.samples;
    if (open.dryRun) {
      if (sampled) this.results.sample({ line: row.line, request: call.describe(), reply: '' });
      return this.results.succeed({ ...row, cells: [] });
    }

    const outcome = await caller.call(this.results.timed(call), idempotencyKey(open.executionId, row));
    if (outcome.kind === 'abandoned') return;
    if (sampled) {
      const reply = outcome.kind === 'succeeded' ? outcome.reply.describe() : outcome.message;
      this.results.sample({ line: row.line, request: call.describe(), reply });
    }
    switch (outcome.kind) {
      case 'succeeded':
        service.timeoutsInARow = 0;
        this.blameSuspects(service);
        if (outcome.reply.masked)
          this.results.warn('Some replies held the value of a secret. The output has *** there.');
        return this.results.succeed({ ...row, cells: outcome.reply.cells });
      case 'rejected':
        return this.results.fail(row, outcome);
      case 'timedOut':
        this.suspects.push({ row, failure: outcome });
        if (++service.timeoutsInARow < TIMEOUTS_OF_AN_OUTAGE) return;
        return this.giveUp(`The service has stopped answering: ${TIMEOUTS_OF_AN_OUTAGE} calls in a row timed out.`);
      case 'fault':
        return this.giveUp(`${outcome.message} (at line ${row.line})`);
    }
  }

  private blameSuspects(service: Service): void {
    if (this.outage || service.timeoutsInARow >= TIMEOUTS_OF_AN_OUTAGE) return;
    for (const { row, failure } of this.suspects.splice(0)) this.results.fail(row, failure);
  }

  private giveUp(reason: string): void {
    this.outage = true;
    this.results.fault(reason);
    this.stopCalling();
  }

  private stopCalling(): void {
    this.halt.abort();
    this.rows.close();
  }
}

/** The same on every try, and new for a corrected row. A row's line is left out: it moves when others are edited. */
function idempotencyKey(executionId: string, { number, cells }: Row): string {
  return hash('sha256', JSON.stringify([executionId, number, cells])).slice(0, 32);
}
