import type { NullSources, ProcessRequest_Open } from '#contracts/batch_processor';
import type { InputFile } from '#contracts/dataset';
import { Script } from '#contracts/job';
import type { LogLine } from '#contracts/run';
import { millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import { sourceOf } from '#rows/places';
import type { Failure } from '#rows/reject';
import type { RowBytes } from '#rows/row-bytes';
import { NotFlat } from './border/engine-values';
import { RecordEncoder } from './border/records-in';
import { resultsOf } from './border/results-out';
import { RoutedEvents } from './border/routed-events';
import type { LifecycleHook } from './hooks';
import { parametersOf, variablesOf } from './job-values';
import { restoreBlanks } from './passed-blanks';
import { RecordTypes } from './record-types';
import type { Routed, Routing } from './routing';
import { withFrozenHint } from './sandbox/frozen-hint';
import type { GuestReport } from './sandbox/guest/guest-api';
import { Sandbox, ScriptFault } from './sandbox/sandbox';

const MAX_ERROR_LENGTH = 1000;
/** A model travels with its job and its run's report. */
const MAX_MODEL_CHARS = 1 << 20;

/** What the script has asked for during a call: to end its segment, or to cancel it for a reason. */
export interface Turn {
  endHinted: boolean;
  cancelled: string | undefined;
}

export interface Consumed extends Turn {
  /** The rows that it got through: the first of those that it was given, and at least one. */
  rows: RowBytes;
  /** By the index of their rows, in order. */
  failures: Map<number, Failure>;
  /** What the rows have routed, for `resultsOf`. */
  routed: Buffer[];
}

/** Passes rows to a job's script in its sandbox, and reads what it makes of them. Every method may throw ScriptFault. */
export class ScriptHost {
  /** What the script has logged, for the caller to take out. */
  readonly log: LogLine[] = [];
  private readonly records: RecordEncoder;

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly types: RecordTypes,
    private readonly files: InputFile[],
    private readonly nullSources: NullSources | undefined,
  ) {
    this.records = new RecordEncoder(types);
  }

  static async start({ job, binding, columns, files }: ProcessRequest_Open): Promise<ScriptHost> {
    if (!job || !binding) throw new InvalidError('`open` needs a job and a binding.');
    const types = new RecordTypes(job, columns, binding.conventions);
    const { model, training } = job.script ?? Script.create();
    const settings = {
      routes: Object.keys(job.routes),
      parameters: parametersOf(job),
      variables: variablesOf(job),
      // What is learned must not depend on what was learned before.
      model: training ? '' : model,
      training,
      stateless: !binding.moduleState,
    };
    const sandbox = await Sandbox.load(binding.modules, settings, millis(job.timeout));
    return new ScriptHost(sandbox, types, files, binding.nullSources);
  }

  call(hook: LifecycleHook): Turn & { routed: Routed[] } {
    const turn = turnOf(this.watching(() => this.sandbox.call(hook)));
    const routed = hook === 'drain' ? new RoutedEvents(this.sandbox.events()).take(-1) : [];
    // It may have called a function that `consume` made, whose written nulls are routed as text.
    for (const row of routed) restoreBlanks(row, [], this.nullSources);
    return { ...turn, routed };
  }

  /** Consumes at least the first of the rows. */
  consume(given: RowBytes): Consumed {
    const { bytes, unfit } = this.records.encode(given);
    const report = this.watching(() => this.sandbox.consume(bytes), given);
    const rows = given.first(report.consumed);
    return { ...turnOf(report), rows, failures: this.failuresOf(report, unfit), routed: this.sandbox.events() };
  }

  /**
   * The block of results for the rows that have not failed. Undefined, once at most and only for a stateless script,
   * if the same rows have to be consumed again from the same state. See `Guest.routeAsJson`.
   */
  resultsOf({ rows, failures, routed }: Consumed, routing: Routing): Buffer | undefined {
    try {
      return resultsOf(rows, failures, new RoutedEvents(routed), routing, this.types, this.nullSources);
    } catch (error) {
      if (!(error instanceof NotFlat)) throw error;
      this.sandbox.routeAsJson();
      return undefined;
    }
  }

  /** Returns the model as JSON. */
  endTraining(): string {
    const report = this.watching(() => this.sandbox.endTraining());
    if (report.model.length > MAX_MODEL_CHARS) throw new ScriptFault('The model is over the limit of 1 MB of JSON');
    return report.model;
  }

  save(): string {
    return this.sandbox.save();
  }

  restore(state: string): void {
    this.sandbox.restore(state);
  }

  private failuresOf({ failures, consumed }: GuestReport, unfit: Map<number, Failure>): Map<number, Failure> {
    const thrown = failures.map(([row, code, message, stack]): [number, Failure] => [
      row,
      { code, message: this.sandbox.lines.place(withFrozenHint(oneLine(message)), stack) },
    ]);
    return new Map([...thrown, ...unfit].filter(([row]) => row < consumed).sort(([a], [b]) => a - b));
  }

  /** Keeps what the work logs, also if it ends in a fault. */
  private watching<Report extends GuestReport>(work: () => Report, rows?: RowBytes): Report {
    const sourceAt = (index: number) => sourceOf(index >= 0 ? rows?.row(index) : undefined, this.files);
    const keepLog = ({ log }: GuestReport) => this.log.push(...log.map(([row, text]) => ({ ...sourceAt(row), text })));
    try {
      const report = work();
      keepLog(report);
      return report;
    } catch (fault) {
      if (!(fault instanceof ScriptFault) || !fault.report) throw fault;
      keepLog(fault.report);
      const { line, file } = sourceAt(fault.report.row);
      throw line ? new ScriptFault(`${fault.message}, at line ${line} of ${file || 'the input'}`) : fault;
    }
  }
}

function turnOf({ endHinted, cancelled }: GuestReport): Turn {
  return { endHinted, cancelled: cancelled && oneLine(cancelled) };
}

function oneLine(message: string): string {
  return message.slice(0, MAX_ERROR_LENGTH).replaceAll(/\s+/g, ' ').trim();
}
