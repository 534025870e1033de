import type { Command } from 'commander';
import type { Job, RowcallClient, Run } from '#sdk';
import { lineIn } from '#rows/places';
import { openClient } from '../connecting/open-client';
import { counted, number } from '../display/format';
import { mapping, samples } from '../display/summary';
import { say } from '../display/terminal';

const REJECTS_LISTED = 100;

export async function listRejects(client: RowcallClient, { id, rows }: Run): Promise<void> {
  if (rows.rejected === 0) return;
  say('These rows would be rejected:');
  let listed = 0;
  for await (const { _file, _line, _code, _error } of client.handle(id).rejects()) {
    if (listed++ === REJECTS_LISTED) return say(`  and ${rows.rejected - REJECTS_LISTED} more`);
    say(`  line ${lineIn(_line, typeof _file === 'string' ? _file : '')}: ${_code}: ${_error}`);
  }
}

/** What each node of a workflow would send and reject, or under a limit has sent. */
export async function showNodes(client: RowcallClient, { nodes }: Run): Promise<void> {
  for (const node of nodes.filter(({ run }) => run)) {
    const run = await client.handle(node.run).describe();
    const lines = [...mapping(run.report), ...samples(run.report)];
    if (lines.length > 0 || (run.dryRun && run.rows.rejected > 0)) say(`Node ${node.name}:`, ...lines);
    if (run.dryRun) await listRejects(client, run);
  }
}

/** A dry run looks at every row. If the same command would go on with a run, this says how many are left to it. */
export async function describeUnfinished(command: Command, job: Job, runIdentifier = ''): Promise<string> {
  await using client = await openClient(command, 'look');
  const { run } = await client.scheduler.findRun({ job, options: { continueLatest: true, runIdentifier } });
  const done = run?.rows ? run.rows.succeeded + run.rows.rejected : 0;
  if (!run?.rows || done === 0) return '';
  return (
    `That is with --fresh. Run ${run.id} is unfinished and has done ${counted(done, 'row')}, so without it ` +
    `the command goes on with the other ${number(run.rows.total - done)}.`
  );
}
