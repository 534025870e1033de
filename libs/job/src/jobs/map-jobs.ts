import type { Job } from '#contracts/job';
import type { Node } from '#contracts/workflow';

/** A workflow or a supernode with each of its jobs replaced, however deep. */
export function mapJobs<T extends { nodes: Node[] }>(group: T, replace: (job: Job) => Job): T {
  return {
    ...group,
    nodes: group.nodes.map((node) => ({ ...mapJobs(node, replace), job: node.job && replace(node.job) })),
  };
}

/** The same for the variables of the group itself, of its nodes and of their ports. */
export function mapVariables<T extends Pick<Node, 'nodes' | 'variables'>>(
  group: T,
  replace: (variables: Job['variables']) => Job['variables'],
): T {
  const nodes = group.nodes.map((node) => {
    const ports = Object.entries(node.ports).map(([name, port]) => [name, { variables: replace(port.variables) }]);
    return { ...mapVariables(node, replace), ports: Object.fromEntries(ports) };
  });
  return { ...group, nodes, variables: replace(group.variables) };
}

export function jobsOf({ nodes }: { nodes: Node[] }): Job[] {
  return nodes.flatMap((node) => (node.job ? [node.job] : jobsOf(node)));
}
