import { Command } from 'commander';
import {
  FireTriggerResponse,
  ListDefinitionsResponse,
  ListFiringsResponse,
  ListTriggersResponse,
  ListWatchedFilesResponse,
  type WatchedFile_State,
} from '#contracts/definition';
import { clientCommand, openClient } from '../connecting/open-client';
import { aligned } from '../display/format';
import { printJson } from '../display/json';
import { print, say } from '../display/terminal';
import { fileTable, firingTable, triggerLines } from '../display/triggers';
import { wholeNumber } from '../flags';

interface Flags {
  json?: boolean;
}

interface PageFlags extends Flags {
  limit: number;
  page?: string;
}

const TRIGGER = 'a trigger such as nightly/0, or a definition for all of its triggers';
const NOT_TAKEN: WatchedFile_State[] = ['WAITING', 'HELD', 'FAILED'];

export function triggersCommand(): Command {
  const optional = (name: string) => clientCommand(name).argument('[trigger]', TRIGGER);
  const required = (name: string) => clientCommand(name).argument('<trigger>', TRIGGER);
  return group('triggers', 'list, switch and fire the triggers of stored jobs', [
    optional('list').description('list triggers, and the files that wait, are held or failed').action(list),
    paged(optional('firings')).description('list firings, newest first').action(firings),
    paged(optional('files')).description('list the files in watched folders').action(files),
    required('enable').description('turn a trigger on').action(setEnabled),
    required('disable').description('turn a trigger off').action(setEnabled),
    required('fire').description('fire a trigger now').action(fire),
  ]);
}

export function definitionsCommand(): Command {
  return group('definitions', 'list and delete stored jobs', [
    paged(clientCommand('list')).description('list stored jobs').action(definitions),
    clientCommand('delete')
      .description('delete a stored job, and forget which files it took')
      .argument('<name>', "the job's name")
      .action(remove),
  ]);
}

/** The first command is the default. */
function group(name: string, description: string, commands: Command[]): Command {
  const parent = new Command(name).description(description);
  for (const command of commands) parent.addCommand(command.exitOverride(), { isDefault: command === commands[0] });
  return parent;
}

function paged(command: Command): Command {
  return command
    .option('--limit <n>', 'how many to list', wholeNumber(1, 1000), 20)
    .option('--page <token>', 'go on where an earlier listing ended');
}

function printPage(lines: string[], what: string, { nextPageToken }: { nextPageToken: string }): void {
  if (lines.length === 1) return say(`There are no ${what}.`);
  print(...lines);
  if (nextPageToken) say(`For more, add --page ${nextPageToken}`);
}

async function list(trigger: string | undefined, { json }: Flags, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const triggers = await client.definitions.triggers(trigger);
  if (json) return printJson('ListTriggersResponse', ListTriggersResponse, { triggers });
  if (triggers.length === 0) return say('There are no triggers.');
  print(...triggers.flatMap(triggerLines));
  const stuck = await client.definitions.service.listWatchedFiles({ trigger, states: NOT_TAKEN });
  if (stuck.files.length > 0) print('', ...fileTable(stuck.files));
  if (stuck.nextPageToken) say('For more, see "rowcall triggers files".');
}

async function firings(trigger: string | undefined, { limit, page, json }: PageFlags, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const listed = await client.definitions.service.listFirings({ trigger, pageSize: limit, pageToken: page });
  if (json) printJson('ListFiringsResponse', ListFiringsResponse, listed);
  else printPage(firingTable(listed.firings), 'firings', listed);
}

async function files(trigger: string | undefined, { limit, page, json }: PageFlags, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const listed = await client.definitions.service.listWatchedFiles({ trigger, pageSize: limit, pageToken: page });
  if (json) printJson('ListWatchedFilesResponse', ListWatchedFilesResponse, listed);
  else printPage(fileTable(listed.files), 'files', listed);
}

async function setEnabled(trigger: string, { json }: Flags, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const triggers = await client.definitions.setEnabled(trigger, command.name() === 'enable');
  if (json) printJson('ListTriggersResponse', ListTriggersResponse, { triggers });
  else print(...triggers.flatMap(triggerLines));
}

async function fire(trigger: string, { json }: Flags, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const fired = await client.definitions.fire(trigger);
  say(`Fired ${trigger}. A server does the work: see "rowcall triggers firings ${trigger}".`);
  if (json) printJson('FireTriggerResponse', FireTriggerResponse, { firings: fired });
}

async function definitions({ limit, page, json }: PageFlags, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const listed = await client.definitions.service.listDefinitions({ pageSize: limit, pageToken: page });
  if (json) return printJson('ListDefinitionsResponse', ListDefinitionsResponse, listed);
  const lines = listed.definitions.map(({ job }) => [job!.name, String(job!.triggers.length)]);
  printPage(aligned([['NAME', 'TRIGGERS'], ...lines]), 'definitions', listed);
}

async function remove(name: string, { json }: Flags, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  await client.definitions.delete(name);
  say(`Deleted ${name}.`);
  if (json) print('{}');
}
