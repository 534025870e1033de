import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { basename } from 'node:path';
import { Job } from '#contracts/job';
import type { Run } from '#contracts/run';
import type { Submission } from '#contracts/scheduler';
import type { Workflow } from '#contracts/workflow';
import { hasStatus, InvalidError, messageOf } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { newId } from '#platform/ids';
import { inputFilesOf, inputNameOf } from '#job/jobs/data-paths';
import { jobsOf } from '#job/jobs/map-jobs';
import { hasEnded } from '#job/jobs/states';
import { notifyOf } from '../runs/notification';
import { FinishedNodes } from '../workflows/finished-nodes';
import { GraphPlanner } from '../workflows/graph-planner';
import { answer, answerForPruned, answerForUncollected } from '../runs/answers';
import { digest, identityOf, lineageOf, successorIdentity } from '../runs/identity';
import { pickupKey } from '../runs/pickup';
import { executionId, toRun, type RunRecord } from '../runs/records';
import { isTaken, Requests, type Answer, type Asker, type Request } from './requests';
import { Runs } from '../runs/runs';
import { Tracker } from './tracker';
import { Tries, type Preparation } from './tries';

/** A job or a workflow, as far as a run's identity and start are concerned. */
interface Work {
  /** Of a workflow, only its name, variables and `notify`. */
  job: Job;
  inputName: string;
  jobs: Job[];
  /** @throws a refusal with FAILED_PRECONDITION if the run, which has had a try, cannot go on. */
  prepare(run: RunRecord, earlier: RunRecord | null): Promise<Preparation>;
}

/** Decides which run a submission means, and starts a try of it unless the answer is known already. */
@Injectable()
export class Submitter {
  constructor(
    private readonly runs: Runs,
    private readonly requests: Requests,
    private readonly tries: Tries,
    private readonly tracker: Tracker,
    private readonly planner: GraphPlanner,
    private readonly finishedNodes: FinishedNodes,
    private readonly peers: Peers,
  ) {}

  submit(work: Job | Workflow, options: Submission, asker: Asker): Promise<Run> {
    return 'nodes' in work ? this.submitWorkflow(work, options, asker) : this.submitJob(work, options, asker);
  }

  /** The run that the submission would go on with, or whose results it would fetch. */
  async find(work: Job | Workflow, options: Submission): Promise<RunRecord | undefined> {
    if (options.fresh) return undefined;
    const { job, inputName } = 'nodes' in work ? namedWorkflow(work, options) : await this.named(work);
    const { earlier } = await this.identify(job, inputName, options);
    if (!earlier || !hasEnded(earlier)) return undefined;
    return earlier.state !== 'COMPLETED' || (options.pickup && earlier.pickup) ? earlier : undefined;
  }

  private async submitJob(submitted: Job, options: Submission, asker: Asker): Promise<Run> {
    const { acceptChanges, dryRun, fresh, limit, node, teach } = options;
    if (node || teach) throw new InvalidError('Only a workflow has nodes to choose from and a Training mode.');
    const name = options.continueRun ? (await this.runs.get(options.continueRun)).name : submitted.name;
    const { job, inputName } = await this.named({ ...submitted, name });
    const prepare = ({ id }: RunRecord, earlier: RunRecord | null): Promise<Preparation> => {
      const previous = earlier?.state === 'COMPLETED' && {
        previousExecutionId: executionId(earlier.id),
        previousInputDigest: earlier.inputDigest,
      };
      return this.tries.prepare(id, job, { acceptChanges, dryRun, fresh, limit, ...previous }, asker.signal);
    };
    return this.submitWork({ job, inputName, jobs: [job], prepare }, options, asker);
  }

  private submitWorkflow(workflow: Workflow, options: Submission, asker: Asker): Promise<Run> {
    const prepare = async ({ id, tries }: RunRecord): Promise<Preparation> => {
      const nodes = await this.runs.nodesOf(id);
      const graph = await this.planner.plan(workflow, options, asker.signal, nodes);
      return { graph: tries > 0 ? await this.finishedNodes.check(id, graph, nodes, asker.signal) : graph };
    };
    return this.submitWork({ ...namedWorkflow(workflow, options), jobs: jobsOf(workflow), prepare }, options, asker);
  }

  private submitWork(work: Work, options: Submission, asker: Asker): Promise<Run> {
    notifyOf(work.job);
    const request = { ...asker, requestId: options.requestId, expectedTries: options.expectedTries };
    return this.requests.once(request, () => this.trySubmit(work, options, request));
  }

  private async trySubmit(work: Work, options: Submission, request: Request): Answer {
    const { job, inputName } = work;
    const { runIdentifier, correlationId, fresh, dryRun } = options;
    const { earlier, ...keys } = await this.identify(job, inputName, options, request.parent);
    if (earlier && isTaken(earlier, request)) return this.requests.turnAway(earlier, request);
    if (options.continueRun && earlier?.state === 'COMPLETED')
      return answer(earlier, 'ALREADY_COMPLETE', 'It has completed.');
    // Whoever goes on with a run by its id, its first caller has still to fetch the results.
    const isAwaited = options.pickup || (options.continueRun && earlier?.pickup);
    const pickup = isAwaited ? await pickupKey(work.jobs, this.peers.datasets) : '';
    if (pickup && earlier?.state === 'COMPLETED' && earlier.pickup && !fresh)
      return answerForUncollected(earlier, pickup);
    if (runIdentifier && !fresh) {
      if (earlier?.state === 'COMPLETED')
        return answer(earlier, 'ALREADY_COMPLETE', `The run identifier "${runIdentifier}" has completed before.`);
      const pruned = !earlier && keys.identity && (await this.runs.pruned(keys.identity));
      if (pruned) return answerForPruned(pruned, job.name, runIdentifier);
    }

    const continued = earlier?.state === 'COMPLETED' || fresh ? null : earlier;
    const run =
      continued ??
      this.tries.newRun({
        ...keys,
        id: newId(),
        name: job.name,
        runIdentifier,
        inputName,
        dryRun,
        parent: request.parent ?? '',
      });
    let prepared;
    try {
      prepared = await work.prepare(run, earlier);
    } catch (error) {
      if (!continued || !hasStatus(error, Status.FAILED_PRECONDITION)) throw error;
      return answer(continued, 'RESTART_FAILED', messageOf(error));
    }
    const started = await this.tries.begin(
      { ...run, pickup, correlationId: correlationId || run.correlationId },
      job,
      prepared,
      request,
      earlier,
    );
    return started && toRun(started);
  }

  /** The keys that a new run would get, and the run that this submission may be a repeat of. */
  private async identify(
    job: Job,
    inputName: string,
    { runIdentifier, continueLatest, continueRun, fresh, dryRun }: Submission,
    parent?: string,
  ) {
    const current = async (run: RunRecord | null) => run && this.tracker.current(run);
    if (dryRun) return { lineage: '', identity: null, earlier: null };
    if (continueRun) {
      if (fresh || runIdentifier) throw new InvalidError('continue_run cannot go with fresh or run_identifier.');
      const earlier = await this.tracker.current(await this.runs.get(continueRun));
      refuseOtherWork(earlier, job, inputName);
      return { lineage: earlier.lineage, identity: earlier.identity, earlier };
    }
    const lineage = lineageOf(job, inputName);
    if (runIdentifier) {
      // A row has one run, however its workflow has been changed since.
      const identity = parent ? digest(parent, runIdentifier) : identityOf(lineage, job, runIdentifier);
      return { lineage, identity, earlier: await current(await this.runs.latest({ identity })) };
    }
    if (!continueLatest || fresh) return { lineage, identity: null, earlier: null };
    const earlier = await current(await this.runs.latest({ lineage }));
    return { lineage, identity: successorIdentity(lineage, earlier?.id), earlier };
  }

  private async named(job: Job): Promise<Pick<Work, 'job' | 'inputName'>> {
    const inputName = await this.inputName(job);
    return { job: { ...job, name: job.name || basename(inputName) }, inputName };
  }

  private async inputName({ input }: Job): Promise<string> {
    if (input?.query !== undefined) return 'input.query';
    if (input?.dataset === undefined) return inputNameOf(inputFilesOf(input)) || 'input.text';
    return (await this.peers.datasets.getDataset({ dataset: input.dataset })).dataset?.name ?? '';
  }
}

/** A job's corrected file may have a new name, since its rows are compared. A workflow's "input" is its choice of nodes. */
function refuseOtherWork(run: RunRecord, job: Job, inputName: string): void {
  if (run.node) throw new InvalidError(`Run ${run.id} is a node. Go on with its workflow, ${run.parent}.`);
  if (run.dryRun) throw new InvalidError(`Run ${run.id} is a dry run, which cannot go on.`);
  const isWorkflow = run.kind === 'WORKFLOW';
  if (isWorkflow === Boolean(job.input))
    throw new InvalidError(`Run ${run.id} goes on only with ${isWorkflow ? 'a workflow' : 'a job and its input'}.`);
  if (lineageOf(job, isWorkflow ? inputName : run.inputName) !== run.lineage) {
    const identity = isWorkflow ? 'another name, other nodes or other variables' : 'other variables';
    throw new InvalidError(`Run ${run.id} has ${identity}. Put them back, or start a new run.`);
  }
}

function namedWorkflow(
  { name, variables, notify }: Workflow,
  { node, teach }: Submission,
): Pick<Work, 'job' | 'inputName'> {
  // Training it, or running a part of it, is not the same run as running it all.
  const inputName = `${node ? `node ${node}` : 'all nodes'}${teach ? ', in Training mode' : ''}`;
  return { job: Job.create({ name: name || 'workflow', variables, notify }), inputName };
}
