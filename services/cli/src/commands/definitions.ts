import { Command } from 'commander';
import { ListDefinitionsResponse } from '#contracts/definition';
import { clientCommand, openClient } from '../connecting/open-client';
import { aligned } from '../display/format';
import { printJson } from '../display/json';
import { print, say } from '../display/terminal';
import { group } from '../flags';
import { paged, printPage, type PageFlags } from '../paging';

export function definitionsCommand(): Command {
  return group('definitions', 'list and delete stored jobs and workflows', [
    paged(clientCommand('list')).description('list stored jobs and workflows').action(definitions),
    clientCommand('delete')
      .description('delete a stored job or workflow, and forget which files it took')
      .argument('<name>', 'its name')
      .action(remove),
  ]);
}

async function definitions({ limit, page, json }: PageFlags, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const listed = await client.definitions.service.listDefinitions({ pageSize: limit, pageToken: page });
  if (json) return printJson('ListDefinitionsResponse', ListDefinitionsResponse, listed);
  const lines = listed.definitions
    .map(({ job, workflow }) => (job ?? workflow)!)
    .map(({ name, triggers }) => [name, String(triggers.length)]);
  printPage(aligned([['NAME', 'TRIGGERS'], ...lines]), 'definitions', listed);
}

async function remove(name: string, { json }: { json?: boolean }, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  await client.definitions.delete(name);
  say(`Deleted ${name}.`);
  if (json) print('{}');
}
