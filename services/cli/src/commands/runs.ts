import { Option, type Command } from 'commander';
import { Run_State } from '#contracts/run';
import { ListRunsResponse } from '#contracts/scheduler';
import { clientCommand, openClient } from '../connecting/open-client';
import { aligned, moment, number } from '../display/format';
import { printJson } from '../display/json';
import { print, say } from '../display/terminal';
import { wholeNumber } from '../flags';

interface RunsFlags {
  name?: string;
  state?: Run_State;
  correlationId?: string;
  parent?: string;
  limit: number;
  page?: string;
  json?: boolean;
}

export function runsCommand(): Command {
  const states = Object.values(Run_State).filter((state) => state !== 'UNSPECIFIED');
  return clientCommand('runs')
    .description('list runs, newest first')
    .option('--name <name>', 'only runs of this job')
    .addOption(new Option('--state <state>', 'only runs in this state').choices(states))
    .option('--correlation-id <id>', 'only runs with this correlation id')
    .option('--parent <run>', "only this workflow's nodes, or the workflows that this run's rows invoked")
    .option('--limit <n>', 'how many to list', wholeNumber(1, 1000), 20)
    .option('--page <token>', 'go on where an earlier listing ended')
    .action(listRuns);
}

async function listRuns({ limit, page, json, ...filter }: RunsFlags, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const listed = await client.scheduler.listRuns({ ...filter, pageSize: limit, pageToken: page });
  if (json) return printJson('ListRunsResponse', ListRunsResponse, listed);
  if (listed.runs.length === 0) return say('There are no runs.');
  const lines = listed.runs.map(({ id, name, state, rows, createdAt, runIdentifier }) => {
    const counts = [rows!.total, rows!.succeeded, rows!.rejected].map(number);
    return [id, name, state, ...counts, moment(createdAt), runIdentifier];
  });
  print(...aligned([['ID', 'JOB', 'STATE', 'ROWS', 'SUCCEEDED', 'REJECTED', 'CREATED', 'RUN-ID'], ...lines]));
  if (listed.nextPageToken) say(`For more, add --page ${listed.nextPageToken}`);
}
