import type { ProcessRequest_Open } from '#contracts/batch_processor';
import { Script } from '#contracts/job';
import type { LogLine } from '#contracts/run';
import { millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import type { Row } from '#platform/rows/block';
import { RowError } from '../targets/target';
import { HOOKS_OF_METHOD, type BatchHook } from './hooks';
import { parametersOf, variablesOf } from './job-values';
import { MARKS, oneLine, outcomesOf, type Outcome, type Routed } from './outcomes';
import { RecordTypes } from './record-types';
import type { GuestReport, RowLayout } from './sandbox/guest';
import { Sandbox, ScriptFault } from './sandbox/sandbox';

/** A model travels with its job and its run's report. */
const MAX_MODEL_CHARS = 1 << 20;

/** What one turn of the script came to. */
export interface Turn {
  endHinted: boolean;
  cancelled: string | undefined;
}

/** A job's script in its sandbox, spoken to in rows. Every method may throw ScriptFault. */
export class ScriptHost {
  /** What the script has logged, for the caller to take out. */
  readonly log: LogLine[] = [];
  private readonly layouts: RowLayout[] = [];

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly types: RecordTypes,
  ) {}

  static async start({ job, binding, columns }: ProcessRequest_Open): Promise<ScriptHost> {
    if (!job || !binding) throw new InvalidError('`open` needs a job and a binding.');
    const types = new RecordTypes(job, columns, binding.conventions);
    const { model, training } = job.script ?? Script.create();
    const settings = {
      shapes: types.shapes.map(({ fields }) => fields.map(({ name }) => name)),
      routes: Object.keys(job.routes),
      parameters: parametersOf(job),
      variables: variablesOf(job),
      // What is learned must not depend on what was learned before.
      model: training ? '' : model,
      training,
      marks: MARKS,
      hooksOfMethod: HOOKS_OF_METHOD,
    };
    return new ScriptHost(await Sandbox.load(binding.modules, settings, millis(job.timeout)), types);
  }

  call(hook: BatchHook): Turn & { routed: Routed[] } {
    const report = this.watching([], () => this.sandbox.call(hook));
    const turn = this.turnOf(report, []);
    const events = hook === 'drain' ? this.sandbox.events() : [];
    const [routed] = outcomesOf([...events, MARKS.succeeded], this.layouts, this.sandbox.lines);
    return { ...turn, routed: routed as Routed[] };
  }

  /** Has an outcome for each of the first rows, and at least one. */
  consume(rows: Row[]): Turn & { outcomes: Outcome[] } {
    const records: unknown[] = [];
    const unfit = new Map<number, RowError>();
    rows.forEach(({ cells }, index) => {
      try {
        for (const value of this.types.convert(cells)) records.push(value);
      } catch (error) {
        if (!(error instanceof RowError)) throw error;
        unfit.set(index, error);
        records.push(-1);
      }
    });
    const report = this.watching(rows, () => this.sandbox.consume(records));
    const turn = this.turnOf(report, rows);
    const outcomes = outcomesOf(this.sandbox.events(), this.layouts, this.sandbox.lines);
    for (const [index, error] of unfit) if (index < outcomes.length) outcomes[index] = error;
    return { ...turn, outcomes };
  }

  /** Returns the model as JSON. */
  endTraining(): string {
    const report = this.watching([], () => this.sandbox.endTraining());
    this.log.push(...this.linesOf(report, []));
    if (report.model.length > MAX_MODEL_CHARS) throw new ScriptFault('The model is over the limit of 1 MB of JSON');
    return report.model;
  }

  save(): string {
    return this.sandbox.save();
  }

  restore(state: string): void {
    this.sandbox.restore(state);
  }

  private turnOf(report: GuestReport, rows: Row[]): Turn {
    const { endHinted, cancelled, layouts } = report;
    this.layouts.push(...layouts);
    this.log.push(...this.linesOf(report, rows));
    return { endHinted, cancelled: cancelled && oneLine(cancelled) };
  }

  private linesOf({ log }: GuestReport, rows: Row[]): LogLine[] {
    return log.map(([row, text]) => ({ line: rows[row]?.line ?? 0, text }));
  }

  private watching<Report>(rows: Row[], work: () => Report): Report {
    try {
      return work();
    } catch (fault) {
      if (!(fault instanceof ScriptFault) || !fault.report) throw fault;
      this.log.push(...this.linesOf(fault.report, rows));
      const row = rows[fault.report.row];
      throw row ? new ScriptFault(`${fault.message}, at line ${row.line} of the input`) : fault;
    }
  }
}
