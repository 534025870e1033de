import { setImmediate } from 'node:timers/promises';
import { ProcessResponse, type ProcessRequest, type ProcessRequest_Open } from '#contracts/batch_processor';
import type { LogLine } from '#contracts/run';
import { Refusal } from '#platform/errors';
import { concatBlocks } from '#rows/block';
import { MAX_LOG_LINES } from '#job/scripts/log';
import { Wakeup } from '#platform/waiting';
import { RowBytes } from '#rows/row-bytes';
import type { PartitionWorker } from '../../targets/processor';
import { SegmentRunner } from './segment-runner';
import { ScriptFault } from './sandbox/sandbox';
import { ScriptHost } from './script-host';

const FIRST_STEP_ROWS = 16;
/** Small steps are faster, since they fit in the CPU's cache. But each saves the state, so they grow with the state. */
const [MIN_STEP_BYTES, MAX_STEP_BYTES, STEP_BYTES_PER_STATE_CHAR] = [256 << 10, 1 << 20, 100];
/** A script may route far more than it is given, and what a step routes must fit in the sandbox. */
const STEP_RESULT_BYTES = 8 << 20;
/** A step's results must fit in one gRPC message. */
const MAX_RESULT_MB = 100;

/** Runs a script over the rows of one `Process` stream. */
export class ScriptPartition implements PartitionWorker {
  /** Blocks, of which the first may be partly answered. */
  private waiting: Buffer[] = [];
  private ended = false;
  private readonly changed = new Wakeup();
  private script?: ScriptHost;
  private logged = 0;

  constructor(
    private readonly open: ProcessRequest_Open,
    private readonly send: (response: ProcessResponse) => void,
  ) {}

  receive({ block, stop }: ProcessRequest): void {
    if (block && !this.ended) this.waiting.push(Buffer.from(block.buffer, block.byteOffset, block.length));
    if (stop) this.stop();
    this.changed.wake();
  }

  endInput(): void {
    this.ended = true;
    this.changed.wake();
  }

  stop(): void {
    this.waiting = [];
    this.endInput();
  }

  async run(): Promise<void> {
    try {
      if (await this.hasRows()) await this.consumeAll();
    } catch (error) {
      if (!(error instanceof ScriptFault || error instanceof Refusal)) throw error;
      this.send(ProcessResponse.create({ fault: error.message.replace(/\.?$/, '.'), log: this.takeLog() }));
    }
  }

  private async consumeAll(): Promise<void> {
    this.script = await ScriptHost.start(this.open);
    const runner = new SegmentRunner(this.script, this.open);
    // With half the buffer in a step, the script works on while the other half is being committed.
    const most = Math.ceil((this.open.job?.script?.threadBuffer ?? 0) / 2);
    let size = FIRST_STEP_ROWS;
    let bytes = MIN_STEP_BYTES;
    let answeredThrough = 0;
    while (!runner.finished && (await this.hasRows())) {
      const rows = this.peek(Math.min(size, most), bytes);
      // A cancelled segment may have answered rows that had yet to arrive.
      const cancelled = answeredThrough - rows.row(0).number + 1;
      if (cancelled > 0) {
        this.drop(rows, cancelled);
        continue;
      }
      const step = runner.step(rows);
      if (step.succeeded.length + Buffer.byteLength(step.batch.drained) > MAX_RESULT_MB << 20) {
        throw new ScriptFault(`The script routed more than ${MAX_RESULT_MB} MB at once`);
      }
      this.send({ ...step, log: this.takeLog() });
      const answered = step.batch.lastRow - rows.row(0).number + 1;
      this.drop(rows, answered);
      answeredThrough = step.batch.lastRow;
      // What is handed over and not consumed is wasted work, so short segments and slow scripts get short steps.
      size = 2 * (answered < rows.length ? answered : Math.min(size, most));
      size = Math.min(size, Math.ceil((answered * STEP_RESULT_BYTES) / step.succeeded.length));
      bytes = Math.min(MAX_STEP_BYTES, MIN_STEP_BYTES + STEP_BYTES_PER_STATE_CHAR * step.batch.state.length);
      await setImmediate();
    }
  }

  private async hasRows(): Promise<boolean> {
    await this.changed.until(() => this.waiting.length > 0 || this.ended);
    return this.waiting.length > 0;
  }

  private peek(count: number, maxBytes: number): RowBytes {
    const { waiting } = this;
    while (waiting.length > 1 && waiting[0]!.length < maxBytes / 2) {
      waiting.splice(0, 2, concatBlocks(waiting.slice(0, 2)));
    }
    return RowBytes.from(waiting[0]!, count, maxBytes);
  }

  /** A cancelled segment may answer more rows than it was given. */
  private drop(rows: RowBytes, answered: number): void {
    const rest = rows.bytes.subarray(rows.startOf(Math.min(answered, rows.length)));
    this.waiting.splice(0, 1, ...(rest.length > 0 ? [rest] : []));
  }

  /** Sends at most one line more than the run's log holds, by which the executor sees that it is full. */
  private takeLog(): LogLine[] {
    const lines = (this.script?.log.splice(0) ?? []).slice(0, MAX_LOG_LINES + 1 - this.logged);
    this.logged += lines.length;
    return lines;
  }
}
