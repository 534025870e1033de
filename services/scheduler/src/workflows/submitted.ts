import type { Job } from '#contracts/job';
import type { Submission } from '#contracts/scheduler';
import type { Graph, Node, SubmittedWorkflow, Workflow } from '#contracts/workflow';
import { presentableWorkflow } from '#job/jobs/credentials';

/** What a graph keeps of its submission. Inline rows and schemas are left out, since its steps have them. */
export function toSubmitted(workflow: Workflow, { node, teach, deactivate, keep }: Submission): SubmittedWorkflow {
  return { workflow: presentableWorkflow(workflow), node, teach, deactivate, keep };
}

/** The submission with its rows and schemas put back. Undefined for a graph that an earlier release stored. */
export function submittedOf({ submitted, steps }: Graph): SubmittedWorkflow | undefined {
  const jobs = new Map(steps.map(({ name, job }) => [name, job]));
  const restore = (nodes: Node[], path: string): Node[] =>
    nodes.map((node) => ({
      ...node,
      job: node.job && withContent(node.job, jobs.get(path + node.name)),
      nodes: restore(node.nodes, `${path}${node.name}/`),
    }));
  const workflow = submitted?.workflow;
  return workflow && { ...submitted, workflow: { ...workflow, nodes: restore(workflow.nodes, '') } };
}

function withContent(shown: Job, whole: Job | undefined): Job {
  return {
    ...shown,
    input: shown.input && { ...shown.input, text: whole?.input?.text },
    grpc: shown.grpc && { ...shown.grpc, descriptorSet: whole?.grpc?.descriptorSet },
  };
}
