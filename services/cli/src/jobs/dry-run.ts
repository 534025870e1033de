import type { RowcallClient, Run } from '#sdk';
import { mapping, samples } from '../display/summary';
import { say } from '../display/terminal';

const REJECTS_LISTED = 100;

export async function listRejects(client: RowcallClient, { id, rows }: Run): Promise<void> {
  if (rows.rejected === 0) return;
  say('These rows would be rejected:');
  let listed = 0;
  for await (const { _line, _code, _error } of client.handle(id).rejects()) {
    if (listed++ === REJECTS_LISTED) return say(`  and ${rows.rejected - REJECTS_LISTED} more`);
    say(`  line ${_line}: ${_code}: ${_error}`);
  }
}

/** What each node of a workflow would send and reject. */
export async function showNodes(client: RowcallClient, { nodes }: Run): Promise<void> {
  for (const node of nodes.filter(({ run }) => run)) {
    const run = await client.handle(node.run).describe();
    const lines = [...mapping(run.report), ...samples(run.report)];
    if (lines.length > 0 || run.rows.rejected > 0) say(`Node ${node.name}:`, ...lines);
    await listRejects(client, run);
  }
}
