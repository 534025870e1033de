import type { Run } from '#sdk';
import { byUser } from '#job/jobs/states';
import { nodeCounts } from './summary';

/** What has happened to a run that is still under way, other than rows getting done. */
export function changes(before: Run, now: Run): string[] {
  if (now.result !== 'UNSPECIFIED') return [];
  const was = new Map(before.nodes.map(({ name, state }) => [name, state]));
  const nodes = now.nodes
    .filter(({ name, state }) => state !== was.get(name) && state !== 'WAITING')
    .map(
      (node) => `  ${node.name}: ${node.state}${node.state === 'COMPLETED' ? `, ${nodeCounts(node, now.dryRun)}` : ''}`,
    );
  if (now.state === 'RUNNING' && now.message && now.message !== before.message) return [...nodes, now.message];
  if (now.state === before.state) return nodes;
  if (now.state === 'PAUSED')
    return [...nodes, `Paused${byUser(now.pausedBy)}. Waiting for "rowcall resume ${now.id}".`];
  return before.state === 'PAUSED' && now.state === 'RUNNING' ? ['Resumed.', ...nodes] : nodes;
}
