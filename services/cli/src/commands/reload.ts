import type { Command } from 'commander';
import { realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ReloadFileResponse } from '#contracts/definition';
import { clientCommand, isRemote, openClient } from '../connecting/open-client';
import { printJson } from '../display/json';
import { say } from '../display/terminal';

export function reloadCommand(): Command {
  return clientCommand('reload')
    .summary('have a watched file taken again')
    .description('Has a folder trigger take a file again from its top, even if it is held.')
    .argument('<file>', "the file's path, or enough of its end to tell it from others")
    .option('--trigger <name>', 'which trigger, if several watch the file')
    .action(reload);
}

async function reload(name: string, flags: { trigger?: string; json?: boolean }, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const file = await client.definitions.reload(isRemote(command) ? name : await asWatched(name), flags.trigger);
  const [trigger] = await client.definitions.triggers(file.trigger);
  say(`${file.trigger} will take ${file.path} from its top${trigger?.enabled ? '' : ', once it is enabled or fired'}.`);
  if (flags.json) printJson('ReloadFileResponse', ReloadFileResponse, { file });
}

/** A trigger knows a file by the real path of its folder. A name that is no file here is the end of such a path. */
async function asWatched(name: string): Promise<string> {
  const exists = await realpath(name).catch(() => undefined);
  return exists ? join(await realpath(dirname(name)), basename(name)) : name;
}
