import { Kind } from './kind';

export class WorkflowKind extends Kind {
  override readonly work = 'call';
  override readonly startsRuns = true;

  override identity(): Record<string, unknown> {
    return { 'workflow.name': this.job.workflow!.name };
  }
}
