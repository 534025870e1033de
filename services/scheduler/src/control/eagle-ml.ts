import { Injectable } from '@nestjs/common';
import { CancelRunsRequest } from '#contracts/scheduler';
import type { RunRecord } from '../runs/records';
import { Runs } from '../runs/runs';
import { Control } from './control';

/** Control for callers that speak EagleML. */
@Injectable()
export class EagleMl {
  constructor(
    private readonly control: Control,
    private readonly runs: Runs,
  ) {}

  async carryOut(xml: string, caller: string, signal: AbortSignal): Promise<RunRecord[]> {
    const { taskOf } = await import('./eagle-ml-task.js');
    const task = taskOf(xml);
    switch (task.action) {
      case 'pause':
        return this.control.pause(task.request, caller, signal);
      case 'resume':
        return this.control.resume(task.runs);
      case 'cancel':
        return this.control.cancel(task.request, caller);
      case 'cancelStream':
        return this.cancelStream(task.name, task.id, caller);
    }
  }

  /** A stream is the run of a job, so a workflow of the same name is left alone. */
  private async cancelStream(name: string, id: string, caller: string): Promise<RunRecord[]> {
    const named = id ? [await this.runs.get(id)] : await this.runs.unfinished({ name });
    const cancelled: RunRecord[] = [];
    for (const stream of named.filter(({ kind }) => kind === 'JOB')) {
      cancelled.push(
        ...(await this.control.cancel(CancelRunsRequest.create({ runs: { id: stream.id, name } }), caller)),
      );
    }
    return cancelled;
  }
}
