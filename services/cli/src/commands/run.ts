import { Option, type Command } from 'commander';
import { Run as RunMessage } from '#contracts/run';
import type { Job, RowcallClient, Run, StartOptions } from '#sdk';
import { InvalidError } from '#platform/errors';
import { clientCommand, isRemote, openClient } from '../connecting/open-client';
import { printJson } from '../display/json';
import { opening } from '../display/summary';
import { print, say } from '../display/terminal';
import { EXIT_CODES_HELP } from '../exit-codes';
import { wholeNumber } from '../flags';
import { Attendant, connectionFlags } from '../jobs/attend';
import { addJobFlags, jobOf, type JobFlags } from '../jobs/job-flags';
import { collectFiles, forServer } from '../jobs/remote-job';

interface RunFlags extends JobFlags {
  runId?: string;
  fresh?: boolean;
  continue?: boolean;
  dryRun?: boolean;
  limit?: number;
  detach?: boolean;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  rowcall run job.yaml
  rowcall run --input in.csv --grpc localhost:50051/shop.v1.Scorer/Score --output out.csv
  rowcall run --input in.csv --http 'http://localhost:8080/customers/{id}' --output out.csv
  rowcall run --input in.csv --script clean.ts --output out.csv --route suspect=suspect.csv`;

const REJECTS_LISTED = 100;

export function runCommand(): Command {
  return addJobFlags(clientCommand('run'))
    .summary('run a job and wait for it')
    .description('Runs a job and waits. If the latest run of this job and input is unfinished, it goes on from there.')
    .option('--run-id <id>', 'name the run, so that it can complete only once')
    .option('--fresh', 'start over, though an earlier run could go on')
    .addOption(
      new Option('--continue', 'go on, though the address, mapping or parameters have changed').conflicts('fresh'),
    )
    .option('--dry-run', 'convert every row and show the first requests; call and write nothing')
    .option('--limit <n>', 'call only the next n rows, and show those calls', wholeNumber(1))
    .addOption(new Option('--detach', 'return once the server has started the run').conflicts('dryRun'))
    .addHelpText('after', `${EXAMPLES}\n${EXIT_CODES_HELP}`)
    .action(run);
}

async function run(file: string | undefined, flags: RunFlags, command: Command): Promise<void> {
  const remote = isRemote(command);
  if (flags.detach && !remote)
    throw new InvalidError('--detach needs --server, since a run needs a process to run in.');
  const attendant = new Attendant(command);
  const { signal, onProgress } = attendant;
  const local = await jobOf(file, flags);
  const { job, input } = remote ? await forServer(local) : { job: local, input: undefined };
  const { runId, fresh, dryRun, limit } = flags;
  const options = {
    input,
    runIdentifier: runId,
    continueLatest: true,
    fresh,
    acceptChanges: flags.continue,
    dryRun,
    limit,
    signal,
  };

  await using client = await openClient(command, dryRun ? 'scratch' : 'work');
  const ended = flags.detach
    ? await detach(client, job, options, command)
    : await client.run(job, { ...options, onProgress });
  if (!ended) return;
  if (ended.dryRun) await listRejects(client, ended);
  const written = await collectFiles(client.handle(ended.id), ended, local, remote);
  const without = [fresh && '--fresh', limit && '--limit'].filter(Boolean).join(' and ');
  attendant.conclude(ended, written, `run the same command again${without && ` without ${without}`}`);
}

/** Returns the run only if there was nothing to start. */
async function detach(
  client: RowcallClient,
  job: Job,
  options: StartOptions,
  command: Command,
): Promise<Run | undefined> {
  const started = (await client.start(job, options)).started!;
  if (started.result !== 'UNSPECIFIED') return started;
  say(
    ...opening(started),
    `No file is written here. When it ends: rowcall output ${started.id}${connectionFlags(command)}`,
  );
  if (command.opts().json) printJson('Run', RunMessage, started);
  else print(started.id);
  return undefined;
}

async function listRejects(client: RowcallClient, { id, rows }: Run): Promise<void> {
  if (rows.rejected === 0) return;
  say('These rows would be rejected:');
  let listed = 0;
  for await (const { _line, _code, _error } of client.handle(id).rejects()) {
    if (listed++ === REJECTS_LISTED) return say(`  and ${rows.rejected - REJECTS_LISTED} more`);
    say(`  line ${_line}: ${_code}: ${_error}`);
  }
}
