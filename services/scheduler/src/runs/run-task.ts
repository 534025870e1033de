import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '#platform/config';
import { Dispatcher, type TaskContext, type TaskKind } from '#platform/dispatch/dispatcher';
import { hasEnded } from '#platform/jobs/states';
import { Log } from '#platform/log';
import type { RunRecord } from './records';
import { Runs } from './runs';
import { Tracker } from './tracker';

/** Sees a run through to its end, whether or not any client is watching. */
@Injectable()
export class RunTask implements TaskKind, OnApplicationBootstrap {
  readonly name = 'runs';
  // A task here only waits.
  readonly concurrency = 10_000;

  constructor(
    private readonly runs: Runs,
    private readonly tracker: Tracker,
    private readonly dispatcher: Dispatcher,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    this.dispatcher.serve(this);
  }

  follow(run: RunRecord): void {
    this.dispatcher.dispatch(this.name, [taskId(run)]);
  }

  async unfinished(): Promise<string[]> {
    return (await this.runs.unfinishedIds(this.config.owner)).map(taskId);
  }

  async perform(task: string, { signal }: TaskContext): Promise<void> {
    const run = await this.runs.get(task.split('/')[0]!);
    if (taskId(run) !== task) return;
    for await (const now of this.tracker.watch(await this.tracker.launch(run), false, signal)) {
      if (hasEnded(now))
        this.log.info('run ended', { run: now.id, job: now.name, state: now.state, ...now.execution?.rows });
    }
  }
}

function taskId({ id, tries }: Pick<RunRecord, 'id' | 'tries'>): string {
  return `${id}/${tries}`;
}
