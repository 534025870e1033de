import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '#platform/config';
import { Dispatcher, type TaskContext, type TaskKind } from '#platform/dispatch/dispatcher';
import { hasEnded } from '#job/jobs/states';
import { Log } from '#platform/log';
import { Driver } from './driver';
import { RUN_QUEUE, runTaskId, type RunRecord } from '../runs/records';
import { Runs } from '../runs/runs';
import { isExecuting, Tracker } from './tracker';

/** Sees a try through to its end or its pause, whether or not any client is watching. */
@Injectable()
export class RunTask implements TaskKind, OnApplicationBootstrap {
  readonly name = RUN_QUEUE;
  // A task here only waits, so a run that waits for others keeps none of them from starting.
  readonly concurrency = 100_000;

  constructor(
    private readonly runs: Runs,
    private readonly tracker: Tracker,
    private readonly driver: Driver,
    private readonly dispatcher: Dispatcher,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    this.dispatcher.serve(this);
  }

  async unfinished(): Promise<string[]> {
    return (await this.runs.needingAttention(this.config.owner)).map(runTaskId);
  }

  async perform(task: string, { signal }: TaskContext): Promise<'again' | void> {
    const stored = await this.runs.get(task.split('/')[0]!);
    if (runTaskId(stored) !== task) return;
    const run =
      stored.kind === 'WORKFLOW' ? await this.driver.drive(stored, signal) : await this.execute(stored, signal);
    if (runTaskId(run) !== task) return this.tracker.follow(run);
    if (hasEnded(run))
      this.log.info('run ended', { run: run.id, job: run.name, state: run.state, ...run.execution?.rows });
    // The try stopped for a pause, but the run was resumed in the meantime and so needs another try.
    else if (run.state === 'RUNNING') return 'again';
  }

  private async execute(stored: RunRecord, signal: AbortSignal): Promise<RunRecord> {
    let run = await this.tracker.launch(stored);
    if (run.tries !== stored.tries) return run;
    if (!isExecuting(run)) return this.tracker.current(run);
    for await (run of this.tracker.watchExecution(run, signal));
    return run;
  }
}
