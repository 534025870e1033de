import type { Command } from 'commander';
import { Run as RunMessage } from '#contracts/run';
import { Job, type Run } from '#sdk';
import { messageJson } from '#platform/descriptors';
import { clientCommand, openClient } from '../connecting/open-client';
import { RUN_HELP } from '../flags';
import { aligned, indented, moment } from '../display/format';
import { printJson } from '../display/json';
import { outcome, warnings } from '../display/summary';
import { print } from '../display/terminal';

export function showCommand(): Command {
  return clientCommand('show')
    .description('show how a run stands, and its job')
    .argument('<run>', RUN_HELP)
    .option('--node <name>', "one of a workflow's nodes, with its log and the reasons for its rejects")
    .action(show);
}

async function show(id: string, { node, json }: { node?: string; json?: boolean }, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const found = await client.scheduler.getRun({ id: node ? (await client.handle(id).node(node)).id : id });
  const run = found.run as Run;
  if (json) return printJson('Run', RunMessage, run);

  const { stringify } = await import('yaml');
  const isWorkflow = run.nodes.length > 0;
  const facts = Object.entries({
    Run: run.id,
    'Run identifier': run.runIdentifier,
    'Correlation id': run.correlationId,
    Parent: run.parent,
    ...(isWorkflow ? { Runs: run.inputName } : { Input: run.inputName, Partitions: String(run.partitions) }),
    Tries: String(run.tries),
    Created: moment(run.createdAt),
    Ended: moment(run.endedAt),
    'Started by': run.startedBy,
    'Paused by': run.pausedBy,
    'Cancelled by': run.cancelledBy,
  });
  print(
    ...aligned(facts.filter(([, value]) => value)),
    ...outcome(run),
    ...warnings(run.report.warnings),
    isWorkflow ? 'Workflow:' : 'Job:',
    ...indented([stringify(messageJson('Job', Job, found.job!, { zeros: false })).trimEnd()]),
  );
}
