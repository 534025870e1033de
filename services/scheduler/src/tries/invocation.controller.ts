import type { CallContext } from 'nice-grpc';
import {
  InvocationServiceDefinition,
  type InvocationServiceImplementation,
  type InvokeRequest,
} from '#contracts/invocation';
import { Variable } from '#contracts/job';
import { Submission } from '#contracts/scheduler';
import type { Workflow } from '#contracts/workflow';
import { InvalidError, UnavailableError } from '#platform/errors';
import { GrpcService } from '#platform/grpc/grpc-service';
import { hasEnded } from '#job/jobs/states';
import { pause } from '#platform/timing';
import { fold } from '#rows/names';
import { Definitions } from '../definitions/definitions';
import { digest } from '../runs/identity';
import { toRun, type RunRecord } from '../runs/records';
import { Runs } from '../runs/runs';
import { Submitter } from './submitter';
import { Tracker } from './tracker';

const MAX_NESTING = 8;
const POLL_MS = 100;

@GrpcService(InvocationServiceDefinition)
export class InvocationController implements InvocationServiceImplementation {
  constructor(
    private readonly definitions: Definitions,
    private readonly submitter: Submitter,
    private readonly tracker: Tracker,
    private readonly runs: Runs,
  ) {}

  async invoke({ workflow: name, parent: parentId, key, variables }: InvokeRequest, { signal }: CallContext) {
    const parent = await this.runningParent(parentId);
    if ((await this.nesting(parent)) >= MAX_NESTING)
      throw new InvalidError(`Workflows may invoke each other only ${MAX_NESTING} deep.`);

    const inDoubt = await this.leftInDoubt(parent, key);
    if (inDoubt) return { run: toRun(inDoubt) };

    const workflow = withValues(await this.definitions.workflow(name), variables);
    const asker = { caller: parent.startedBy, attached: parent.leaseUntil !== null, parent: parent.id, signal };
    const run = await this.submitter.submit(
      workflow,
      Submission.create({ runIdentifier: key, acceptChanges: true }),
      asker,
    );

    return { run: toRun(await this.outcome(run.id, parent.id, signal)) };
  }

  /** The row's run, if it has ended in doubt since a person last started its parent. Only they may have it go on. */
  private async leftInDoubt(parent: RunRecord, key: string): Promise<RunRecord | undefined> {
    const stored = await this.runs.latest({ identity: digest(parent.id, key) });
    const run = stored && (await this.tracker.current(stored));
    return run?.execution?.report?.rowsInDoubt && (run.endedAt ?? 0) >= parent.startedAt ? run : undefined;
  }

  /** A run that is paused or stopped along with its parent has no outcome yet: its row stays unprocessed. */
  private async outcome(id: string, parent: string, signal: AbortSignal): Promise<RunRecord> {
    for (;;) {
      const run = await this.tracker.current(await this.runs.get(id));
      if (run.state === 'PAUSED' || run.state === 'STOPPED') await this.runningParent(parent);
      if (hasEnded(run)) return run;
      if (!(await pause(POLL_MS, signal))) signal.throwIfAborted();
    }
  }

  private async runningParent(id: string): Promise<RunRecord> {
    const parent = await this.runs.get(id);
    if (parent.state !== 'RUNNING') throw new UnavailableError(`Run ${id} is not running.`);
    return parent;
  }

  /** How many invocations lie above a run. */
  private async nesting({ parent, node }: RunRecord): Promise<number> {
    return parent ? (node ? 0 : 1) + (await this.nesting(await this.runs.get(parent))) : 0;
  }
}

/** A column sets the variable of its name, whatever their case and spacing, or else becomes a new one. */
function withValues(workflow: Workflow, values: Record<string, string>): Workflow {
  const declared = Object.keys(workflow.variables);
  const set = Object.entries(values).map(([column, value]) => {
    const name =
      declared.find((candidate) => candidate === column) ??
      declared.find((candidate) => fold(candidate) === fold(column)) ??
      column;
    const variable = declared.includes(name) ? workflow.variables[name]! : Variable.create();
    if (variable.readOnly) throw new InvalidError(`The variable ${name} of ${workflow.name} is read-only.`);
    return [
      name,
      {
        ...variable,
        value,
        holds: 'UNSPECIFIED',
        isNull: value === '' && !['UNSPECIFIED', 'STRING'].includes(variable.type),
      },
    ];
  });
  return { ...workflow, triggers: [], variables: { ...workflow.variables, ...Object.fromEntries(set) } };
}
