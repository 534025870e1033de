import { Execution } from '#contracts/executor';
import { NodeRun, type RowCounts, type NodeRun_State } from '#contracts/run';
import type { Graph, Step } from '#contracts/workflow';
import { hasEnded } from '#job/jobs/states';
import { mayQuoteJob, type RunRecord } from '../runs/records';
import { isFreed, isOutdated, obstacleToRedrive } from './downstream';
import { dependenciesOf } from './order';

const OF_A_RUN: Record<RunRecord['state'], NodeRun_State> = {
  UNSPECIFIED: 'UNSPECIFIED',
  RUNNING: 'RUNNING',
  STOPPING: 'RUNNING',
  PAUSING: 'RUNNING',
  PAUSED: 'PAUSED',
  COMPLETED: 'COMPLETED',
  FAILED: 'FAILED',
  STOPPED: 'STOPPED',
};

/** How a workflow stands, and what follows from that. It is derived from the runs of its nodes and keeps nothing. */
export class Board {
  private readonly states = new Map<string, { state: NodeRun_State; message: string }>();
  /** The steps that were never meant to run. Waiting for one is no reason to be skipped. */
  private readonly leftOut: Set<string>;

  constructor(
    private readonly graph: Graph,
    private readonly workflow: Pick<RunRecord, 'tries' | 'state' | 'cancelledNodes'>,
    /** By node. */
    private readonly runs: ReadonlyMap<string, RunRecord>,
  ) {
    this.leftOut = new Set(graph.steps.filter(({ skipped }) => skipped).map(({ name }) => name));
    for (const step of graph.steps) this.states.set(step.name, this.judge(step));
  }

  /** The steps that may start now. */
  ready(): Step[] {
    if (this.workflow.state !== 'RUNNING') return [];
    return this.inState('WAITING').filter((step) => this.awaited(step).every((name) => this.lets(name)));
  }

  inState(...states: NodeRun_State[]): Step[] {
    return this.graph.steps.filter(({ name }) => states.includes(this.states.get(name)!.state));
  }

  /** What the workflow has come to, unless it is still on its way. */
  verdict(): (Pick<RunRecord, 'state'> & Partial<RunRecord>) | undefined {
    const { state, cancelledNodes } = this.workflow;
    if (this.inState('RUNNING').length > 0 || this.ready().length > 0) return undefined;
    const unfinished = this.inState('WAITING', 'PAUSED').length > 0;
    if (unfinished && state === 'PAUSING') return { state: 'PAUSED' };
    if (unfinished && state !== 'STOPPING') return undefined;

    const [bad] = [...this.inState('FAILED'), ...this.inState('STOPPED')];
    const outcome = bad && this.states.get(bad.name)!;
    if (bad && outcome?.state === 'FAILED') {
      return {
        state: 'FAILED',
        result: this.runs.get(bad.name)?.result,
        message: `Node ${bad.name} failed: ${outcome.message}`,
      };
    }
    const cutOff = this.inState('SKIPPED').some((step) => !step.skipped);
    if (!bad && !unfinished && !cutOff) return { state: 'COMPLETED', message: '' };
    if (state === 'STOPPING') return { state: 'STOPPED' };
    const message = bad
      ? `Node ${bad.name} was stopped. ${outcome?.message}`
      : `What depends on ${cancelledNodes[0]} was cancelled.`;
    return { state: 'STOPPED', message, stopCause: this.runs.get(bad?.name ?? '')?.stopCause ?? 'CANCEL' };
  }

  /**
   * The runs whose rows can be freed. A chain starts at a completed node that feeds no other, and goes back along
   * `from` through every node all of whose readers are in it.
   */
  deactivated(): RunRecord[] {
    const { steps, deactivate } = this.graph;
    const chain = new Set<string>();
    const read = new Set<string>();
    const needed = new Set<string>();
    for (const step of steps.filter(({ skipped }) => !skipped).toReversed()) {
      const { name, from, trainer } = step;
      const allowed = step.deactivate ?? (read.has(name) || deactivate);
      if (allowed && !needed.has(name) && this.states.get(name)!.state === 'COMPLETED') chain.add(name);
      for (const source of [trainer, ...from.map((it) => it.step)]) {
        read.add(source);
        if (!chain.has(name)) needed.add(source);
      }
    }
    return [...chain].map((name) => this.runs.get(name)!);
  }

  nodes(): NodeRun[] {
    return this.graph.steps.map((step) => {
      const { name, from, after, trainer } = step;
      const run = this.runs.get(name);
      return NodeRun.create({
        ...this.states.get(name),
        name,
        from: from.map(({ step }) => step),
        after: trainer ? [...after, trainer] : after,
        run: run?.id,
        rows: run?.execution?.rows ?? {},
        wait: run?.state === 'RUNNING' ? run.execution?.wait : undefined,
        queued: run?.state === 'RUNNING' && run.execution?.queued,
        model: this.runs.get(trainer)?.execution?.report?.model,
        cost: run?.execution?.report?.cost,
        deactivated: isFreed(run),
        notAwaited: run?.execution?.report?.reasons.some(({ code }) => code === 'NOT_AWAITED'),
        redriveObstacle: run?.execution?.rows?.rejected ? obstacleToRedrive(this.graph, step, this.runs) : '',
      });
    });
  }

  /** What a workflow's run stores of its nodes. The rows are summed, so a row counts once in each node that it passes. */
  standing(): Partial<Pick<RunRecord, 'progress' | 'execution' | 'quotesJob'>> {
    const nodes = this.nodes();
    const executionOf = ({ name }: NodeRun) => this.runs.get(name)?.execution;
    const sum = (count: (node: NodeRun) => number): number => nodes.reduce((total, node) => total + count(node), 0);
    const rows = (key: keyof RowCounts): number => sum((node) => node.rows![key]);
    const warnings = nodes.flatMap(
      (node) => executionOf(node)?.report?.warnings.map((it) => `Node ${node.name}: ${it}`) ?? [],
    );
    const rowsInDoubt = sum((node) => executionOf(node)?.report?.rowsInDoubt ?? 0);
    const waits = nodes.flatMap(({ name, wait }) => (wait ? { ...wait, reason: `Node ${name}: ${wait.reason}` } : []));
    const running = nodes.filter(({ state }) => state === 'RUNNING');
    const execution = Execution.create({
      queued: running.length > 0 && running.every(({ queued }) => queued),
      wait: waits.sort((a, b) => Number(a.until) - Number(b.until))[0],
      report: { warnings: [...this.graph.warnings, ...warnings], rowsInDoubt },
      rows: { total: rows('total'), succeeded: rows('succeeded'), rejected: rows('rejected') },
      outage: nodes.some((node) => node.state === 'FAILED' && executionOf(node)?.outage),
    });
    return { progress: { nodes }, execution, ...([...this.runs.values()].some(mayQuoteJob) && { quotesJob: true }) };
  }

  private judge(step: Step): { state: NodeRun_State; message: string } {
    if (step.skipped) return { state: 'SKIPPED', message: step.skipped };
    const run = this.runs.get(step.name);
    if (run && standsFor(run, step, this.workflow)) return { state: OF_A_RUN[run.state], message: run.message };
    if (this.isCancelled(step.name)) return { state: 'STOPPED', message: 'It was cancelled before it started.' };
    const blocker = this.awaited(step).find((name) => this.blocks(name));
    return blocker ? { state: 'SKIPPED', message: `It depends on ${blocker}.` } : { state: 'WAITING', message: '' };
  }

  /** What a step depends on, but for the nodes that have given it all the rows that the workflow's limit allows. */
  private awaited(step: Step): string[] {
    const onlyGivesRows = (name: string): boolean => name !== step.trainer && !step.after.includes(name);
    return dependenciesOf(step).filter((name) => !(onlyGivesRows(name) && this.isAtLimit(name)));
  }

  private isAtLimit(name: string): boolean {
    const isStopped = this.states.get(name)!.state === 'STOPPED' && !this.isCancelled(name);
    return this.graph.limit > 0 && isStopped && this.runs.get(name)?.stopCause === 'UNSPECIFIED';
  }

  private lets(name: string): boolean {
    return this.states.get(name)!.state === 'COMPLETED' || this.leftOut.has(name);
  }

  private blocks(name: string): boolean {
    if (this.leftOut.has(name)) return false;
    return this.isCancelled(name) || ['FAILED', 'STOPPED', 'SKIPPED'].includes(this.states.get(name)!.state);
  }

  private isCancelled(name: string): boolean {
    return this.workflow.cancelledNodes.includes(name);
  }
}

/** A node gets another try if it failed or stopped before this try of its workflow, or has more rows to take in. */
export function standsFor(run: RunRecord, step: Step, workflow: Pick<RunRecord, 'tries' | 'state'>): boolean {
  if (run.state === 'COMPLETED') return !isOutdated(step, run);
  const wasRedrivenSince = run.parentTry === 0 && hasEnded(workflow);
  return !hasEnded(run) || run.parentTry === workflow.tries || wasRedrivenSince;
}
