import type { Job } from '#contracts/job';
import type { Node } from '#contracts/workflow';

/** A workflow or a supernode with each of its jobs replaced, however deep. */
export function mapJobs<T extends { nodes: Node[] }>(group: T, replace: (job: Job) => Job): T {
  return {
    ...group,
    nodes: group.nodes.map((node) => ({ ...mapJobs(node, replace), job: node.job && replace(node.job) })),
  };
}

export function jobsOf({ nodes }: { nodes: Node[] }): Job[] {
  return nodes.flatMap((node) => (node.job ? [node.job] : jobsOf(node)));
}
