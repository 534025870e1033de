import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { isDeepStrictEqual } from 'node:util';
import { Job } from '#contracts/job';
import type { Graph, Step } from '#contracts/workflow';
import { ignoreStatus } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { isSameInput } from '#rows/input-digest';
import { describeChanges, refuseChanges } from '#job/jobs/changes';
import type { RunRecord } from '../runs/records';
import { Runs } from '../runs/runs';
import { expectingRows, isOutdated, type NodeRuns } from './downstream';

/** A restart repeats no finished node, so a change to one, or to its input, would be ignored in silence. */
@Injectable()
export class FinishedNodes {
  constructor(
    private readonly runs: Runs,
    private readonly peers: Peers,
  ) {}

  /** The graph to go on with, which warns of each change that it accepts. @throws PreconditionError for any other. */
  async check(workflow: string, graph: Graph, nodes: NodeRuns, signal: AbortSignal): Promise<Graph> {
    const before = await this.runs.graphOf(workflow);
    const changes: string[] = [];
    const unread: string[] = [];
    for (const step of graph.steps) {
      const was = before.steps.find(({ name }) => name === step.name);
      step.outdatedTry = was?.outdatedTry ?? 0;
      const run = nodes.get(step.name);
      if (!was || step.skipped || run?.state !== 'COMPLETED') continue;
      const job = Job.create(step.job);
      const all = describeChanges(Job.create(was.job), job);
      if (!isDeepStrictEqual(originOf(was), originOf(step))) all.unshift('its input is another');
      else if (!isOutdated(step, run)) {
        const input = await this.inputOf(job, run, signal);
        if (input === 'edited') all.unshift('its input has been edited');
        if (input === 'gone') unread.push(`The input of ${step.name} can no longer be read. Its stored rows are used.`);
      }
      changes.push(...all.map((change) => `in the finished node ${step.name}, ${change}`));
    }
    if (!graph.acceptChanges) refuseChanges(changes);
    return {
      ...expectingRows(graph, nodes),
      fresh: before.fresh,
      warnings: [...changes.map((change) => `This has no effect on the run: ${change}.`), ...unread],
    };
  }

  /** A query is not asked again, since its rows are expected to move on. */
  private async inputOf(
    job: Job,
    { inputDigest }: RunRecord,
    signal: AbortSignal,
  ): Promise<'same' | 'edited' | 'gone'> {
    if (!job.input?.file && !job.input?.dataset) return 'same';
    const unreadable = ignoreStatus(Status.NOT_FOUND, Status.INVALID_ARGUMENT);
    const now = await this.peers.executor.digestInput({ job }, { signal }).catch(unreadable);
    if (!now) return 'gone';
    return isSameInput(inputDigest, now.digest) ? 'same' : 'edited';
  }
}

/** A command uploads its input anew for each try, so an upload's id tells nothing about its rows. Nor does `allowEmpty`. */
function originOf({ from, job }: Step): unknown {
  return [from, job?.input && { ...job.input, allowEmpty: true, dataset: job.input.dataset !== undefined }];
}
