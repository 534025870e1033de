import { Option, type Command } from 'commander';
import { Run_State } from '#contracts/run';
import { ListRunsResponse } from '#contracts/scheduler';
import { clientCommand, openClient } from '../connecting/open-client';
import { suggestRun } from '../display/correlation';
import { aligned, moment, number } from '../display/format';
import { printJson } from '../display/json';
import { connectionFlags } from '../jobs/attend';
import { paged, printPage, type PageFlags } from '../paging';

interface RunsFlags extends PageFlags {
  name?: string;
  state?: Run_State;
  correlationId?: string;
  parent?: string;
}

export function runsCommand(): Command {
  const states = Object.values(Run_State).filter((state) => state !== 'UNSPECIFIED');
  return paged(clientCommand('runs'))
    .description('list runs, newest first')
    .option('--name <name>', 'only runs of this job')
    .addOption(new Option('--state <state>', 'only runs in this state').choices(states))
    .option('--correlation-id <id>', 'only runs with this correlation id')
    .option('--parent <run>', "only this workflow's nodes, or the workflows that this run's rows invoked")
    .action(listRuns);
}

async function listRuns({ limit, page, json, ...filter }: RunsFlags, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const listed = await client.scheduler.listRuns({ ...filter, pageSize: limit, pageToken: page });
  if (listed.runs.length === 0) await suggestRun(client, filter.correlationId, 'show', connectionFlags(command));
  if (json) return printJson('ListRunsResponse', ListRunsResponse, listed);
  const lines = listed.runs.map(({ id, name, state, rows, createdAt, runIdentifier }) => {
    const counts = [rows!.total, rows!.succeeded, rows!.rejected].map(number);
    return [id, name, state, ...counts, moment(createdAt), runIdentifier];
  });
  const heading = ['ID', 'JOB', 'STATE', 'ROWS', 'SUCCEEDED', 'REJECTED', 'CREATED', 'RUN-ID'];
  printPage(aligned([heading, ...lines]), 'runs', listed);
}
