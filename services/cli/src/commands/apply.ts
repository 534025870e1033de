import type { Command } from 'commander';
import { ApplyDefinitionResponse } from '#contracts/definition';
import { clientCommand, isRemote, openClient } from '../connecting/open-client';
import { printJson } from '../display/json';
import { warnings } from '../display/summary';
import { print, say } from '../display/terminal';
import { triggerLines } from '../display/triggers';
import { storedWork } from '../jobs/stored-job';

export function applyCommand(): Command {
  return clientCommand('apply')
    .summary('store a job or a workflow with its triggers')
    .description(
      'Stores a job or a workflow under its name, in place of any earlier one. Its triggers fire while a server runs.',
    )
    .argument('<file>', 'a job or workflow file, YAML or JSON')
    .action(apply);
}

async function apply(file: string, { json }: { json?: boolean }, command: Command): Promise<void> {
  const remote = isRemote(command);
  const work = await storedWork(file, remote);
  await using client = await openClient(command, 'work');
  const definition = 'nodes' in work ? { workflow: work } : { job: work };
  const applied = await client.definitions.service.applyDefinition({ definition });
  const { triggers } = applied;
  const hint = remote || triggers.length === 0 ? '' : ' Its triggers fire while "rowcall serve" runs on this store.';
  say(`Stored ${work.name}.${hint}`, ...warnings(applied.warnings));
  if (json) printJson('ApplyDefinitionResponse', ApplyDefinitionResponse, applied);
  else print(...triggers.flatMap(triggerLines));
}
