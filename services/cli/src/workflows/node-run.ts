import type { RowcallClient, Run } from '#sdk';
import { InvalidError, PreconditionError } from '#platform/errors';

export const NODE_FLAG = [
  '--node <name>',
  'a node of a workflow; default: its final node, if it has only one',
] as const;

/** The id of the run that has the rows: that of a job, or of one of a workflow's nodes. @throws a refusal */
export async function runWithRows(client: RowcallClient, id: string, node: string | undefined): Promise<string> {
  const handle = client.handle(id);
  const run = await handle.describe();
  if (run.nodes.length === 0) {
    if (node) throw new InvalidError(`Run ${run.id} is not of a workflow, so it has no nodes.`);
    if (run.node && run.state === 'COMPLETED' && !run.outputDataset) throw freed(run.node);
    return run.id;
  }
  const name = node ?? finalNode(run);
  if (run.nodes.some((each) => each.name === name && each.deactivated)) throw freed(name);
  return (await handle.node(name)).id;
}

function finalNode({ id, nodes }: Run): string {
  const active = nodes.filter(({ state }) => state !== 'SKIPPED');
  const needed = new Set(active.flatMap(({ from, after }) => [...from, ...after]));
  const [final, another] = active.filter(({ name }) => !needed.has(name));
  if (final && !another) return final.name;
  const names = active.map(({ name }) => name).join(', ') || '(none ran)';
  throw new InvalidError(`Run ${id} has no single final node. Choose one with --node: ${names}.`);
}

function freed(node: string): PreconditionError {
  return new PreconditionError(`The rows of ${node} were freed by Deactivate. --deactivate=false keeps them.`);
}
