import type { Command } from 'commander';
import { Run as RunMessage } from '#contracts/run';
import { Job, type Run } from '#sdk';
import { messageJson } from '#platform/descriptors';
import { clientCommand, openClient } from '../connecting/open-client';
import { aligned, indented, moment } from '../display/format';
import { printJson } from '../display/json';
import { outcome, warnings } from '../display/summary';
import { print } from '../display/terminal';

export function showCommand(): Command {
  return clientCommand('show')
    .description('show how a run stands, and its job')
    .argument('<run>', "the run's id, or the start of it")
    .action(show);
}

async function show(id: string, { json }: { json?: boolean }, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const found = await client.scheduler.getRun({ id });
  const run = found.run as Run;
  if (json) return printJson('Run', RunMessage, run);

  const { stringify } = await import('yaml');
  const facts = Object.entries({
    Run: run.id,
    'Run identifier': run.runIdentifier,
    Input: run.inputName,
    Partitions: String(run.partitions),
    Tries: String(run.tries),
    Created: moment(run.createdAt),
    Ended: moment(run.endedAt),
  });
  print(
    ...aligned(facts.filter(([, value]) => value)),
    ...outcome(run),
    ...warnings(run.report.warnings),
    'Job:',
    ...indented([stringify(messageJson('Job', Job, found.job!, { zeros: false })).trimEnd()]),
  );
}
