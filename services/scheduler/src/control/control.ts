import { Injectable } from '@nestjs/common';
import type { CancelRunsRequest, PauseRunsRequest, RunSelector } from '#contracts/scheduler';
import { Config } from '#platform/config';
import { millis } from '#platform/durations';
import { InvalidError, NotFoundError } from '#platform/errors';
import { Store } from '#platform/store/store';
import { pause } from '#platform/timing';
import { byUser } from '#job/jobs/states';
import type { RunRecord } from '../runs/records';
import { Runs } from '../runs/runs';
import { Tracker } from '../tries/tracker';
import { Triggers } from '../firings/triggers';

/** Pauses, resumes and cancels. Each is stored first, so it takes effect even if this process dies right after. */
@Injectable()
export class Control {
  constructor(
    private readonly runs: Runs,
    private readonly tracker: Tracker,
    private readonly triggers: Triggers,
    private readonly store: Store,
    private readonly config: Config,
  ) {}

  async pause(
    { runs: selector, retries, timeout }: PauseRunsRequest,
    caller: string,
    signal: AbortSignal,
  ): Promise<RunRecord[]> {
    const patience =
      (retries || this.config.pause?.retries || 0) * (millis(timeout) || this.config.pause?.timeoutMs || 0);
    const until = patience > 0 ? Math.ceil(this.store.now() + patience) : null;
    const runs = await this.select(selector);
    for (const run of runs)
      await this.tracker.apply(run, { type: 'pause', by: caller, until }, 'descendants', selector?.expectedRevision);
    for (;;) {
      const now = await this.refresh(runs);
      if (now.every(({ state }) => state !== 'PAUSING')) return now;
      if (!(await pause(50, signal))) signal.throwIfAborted();
    }
  }

  async resume(selector: RunSelector | undefined): Promise<RunRecord[]> {
    const runs = await this.select(selector);
    for (const run of runs)
      await this.tracker.apply(run, { type: 'resume' }, 'descendants', selector?.expectedRevision);
    return this.refresh(runs);
  }

  async cancel(
    { runs: selector, node, letFinish, cancelTriggers }: CancelRunsRequest,
    caller: string,
  ): Promise<RunRecord[]> {
    if (selector?.expectedRevision !== undefined && (node || letFinish || cancelTriggers))
      throw new InvalidError('expected_revision cannot go with node, let_finish or cancel_triggers.');
    if (cancelTriggers) {
      // Cancel the triggers before the runs, or one could start a run after the runs have been selected.
      const names =
        selector?.name && !selector.id
          ? [selector.name]
          : (await this.select(selector)).filter(({ node }) => !node).map(({ name }) => name);
      for (const name of new Set(names)) await this.triggers.cancel(name, `It was cancelled${byUser(caller)}.`);
    }
    const runs = await this.select(selector);
    for (const run of runs) {
      if (node) await this.cancelNode(run, node, letFinish, caller);
      else await this.stop(run, letFinish, caller, selector?.expectedRevision);
    }
    return this.refresh(runs);
  }

  /** Does what an EagleML document asks for. */
  async runTask(xml: string, caller: string, signal: AbortSignal): Promise<RunRecord[]> {
    const task = (await import('./eagle-ml-task.js')).taskOf(xml);
    if (task.action === 'pause') return this.pause(task.request, caller, signal);
    if (task.action === 'resume') return this.resume(task.runs);
    if (task.action === 'cancel') return this.cancel(task.request, caller);
    // A stream is the run of a job, so a workflow of the same name is left alone.
    const { id, name } = task;
    const named = await (id ? this.select({ id, name }) : this.runs.unfinished({ name }));
    const streams = named.filter(({ kind }) => kind === 'JOB');
    for (const stream of streams) await this.stop(await this.tracker.current(stream), false, caller);
    return this.refresh(streams);
  }

  private async stop(run: RunRecord, letFinish: boolean, caller: string, expectedRevision?: number): Promise<void> {
    await this.tracker.apply(
      run,
      { type: 'cancel', by: caller },
      letFinish ? 'itself' : 'descendants',
      expectedRevision,
    );
    // A node that is left to finish cannot do so while it is paused.
    if (letFinish) await this.tracker.apply(run, { type: 'resume' }, 'descendants');
  }

  private async cancelNode(workflow: RunRecord, node: string, letFinish: boolean, caller: string): Promise<void> {
    const steps =
      workflow.kind === 'WORKFLOW' ? (await this.runs.graphOf(workflow.id)).steps.map(({ name }) => name) : [];
    const meant = steps.filter((name) => name === node || name.startsWith(`${node}/`) || name.startsWith(`${node}.`));
    if (meant.length === 0) throw new NotFoundError(`Run ${workflow.id} has no node "${node}".`);
    const nodes = await this.runs.nodesOf(workflow.id);
    const open = meant.filter((name) => nodes.get(name)?.state !== 'COMPLETED');
    await this.runs.update(workflow, (now) => ({
      cancelledNodes: [...new Set([...now.cancelledNodes, ...open])],
      cancelledBy: caller,
    }));
    if (letFinish) return;
    for (const run of await this.runs.unfinished({ parent: workflow.id }))
      if (open.includes(run.node)) await this.stop(run, false, caller);
  }

  /** A node's name is unique only within its workflow, so nothing but its id selects it. */
  private async select({
    id = '',
    correlationId = '',
    name = '',
    expectedRevision,
  }: Partial<RunSelector> = {}): Promise<RunRecord[]> {
    if (!id && !correlationId && !name) throw new InvalidError('Select runs by id, correlation id or name.');
    if (!id && expectedRevision !== undefined) throw new InvalidError('expected_revision needs the id of a run.');
    const found = id
      ? [await this.runs.get(id)]
      : await this.runs.unfinished({ node: '', ...(name && { name }), ...(correlationId && { correlationId }) });
    const matching = found.filter(
      (run) => (!name || run.name === name) && (!correlationId || run.correlationId === correlationId),
    );
    return Promise.all(matching.map((run) => this.tracker.current(run)));
  }

  private refresh(runs: RunRecord[]): Promise<RunRecord[]> {
    return Promise.all(runs.map(async ({ id }) => this.tracker.current(await this.runs.get(id))));
  }
}
