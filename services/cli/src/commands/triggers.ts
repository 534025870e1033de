import { Command } from 'commander';
import {
  FireTriggerResponse,
  ListFiringsResponse,
  ListTriggersResponse,
  ListWatchedFilesResponse,
  type WatchedFile_State,
} from '#contracts/definition';
import { clientCommand, openClient } from '../connecting/open-client';
import { printJson } from '../display/json';
import { print, say } from '../display/terminal';
import { fileTable, firingTable, triggerLines } from '../display/triggers';
import { group } from '../flags';
import { paged, printPage, type PageFlags } from '../paging';

interface Flags {
  json?: boolean;
}

const TRIGGER = 'a trigger such as nightly/0, or the name of a job or workflow for all of its triggers';
const NOT_TAKEN: WatchedFile_State[] = ['WAITING', 'HELD', 'FAILED', 'NEEDS_RELOAD'];

export function triggersCommand(): Command {
  const optional = (name: string) => clientCommand(name).argument('[trigger]', TRIGGER);
  const required = (name: string) => clientCommand(name).argument('<trigger>', TRIGGER);
  return group('triggers', 'list, switch and fire the triggers of stored jobs and workflows', [
    optional('list')
      .description('list triggers, and the files that wait, are held, failed or need a reload')
      .action(list),
    paged(optional('firings')).description('list firings, newest first').action(firings),
    paged(optional('files')).description('list the files in watched folders').action(files),
    required('enable').description('turn a trigger on').action(setEnabled),
    required('disable').description('turn a trigger off').action(setEnabled),
    required('fire').description('fire a trigger now').action(fire),
  ]);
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
