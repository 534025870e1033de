import { Option, type Command } from 'commander';
import { Run as RunMessage } from '#contracts/run';
import { isSpent } from '#job/jobs/spending';
import { keepsState } from '#job/kinds/kinds';
import type { Job, RowcallClient, Run, StartOptions, Workflow } from '#sdk';
import { InvalidError, messageOf, UnavailableError } from '#platform/errors';
import { useEarlierStore } from '../connecting/earlier-store';
import { giveUpOnFrozenDatabase } from '../connecting/frozen-database';
import { clientCommand, isRemote, openClient } from '../connecting/open-client';
import { printJson } from '../display/json';
import { renameSettings } from '../display/settings';
import { opening } from '../display/summary';
import { print, say } from '../display/terminal';
import { EXIT_CODES_HELP } from '../exit-codes';
import { wholeNumber } from '../flags';
import { Attendant, connectionFlags } from '../jobs/attend';
import { showLockWaits } from '../jobs/lock-waits';
import { describeUnfinished, listRejects, showNodes } from '../jobs/dry-run';
import { addJobFlags, workOf, type JobFlags } from './job-flags';
import { rememberFiles } from '../jobs/own-files';
import {
  checkNewRun,
  collectJobFiles,
  handOver,
  hasDelivered,
  objectionToFiles,
  printsOutput,
} from '../jobs/remote-job';
import { checkPrintable, formatLike, formatOption, printRows } from '../jobs/stdout';
import { saveIfCompleted } from '../workflows/saving';
import { addWorkflowFlags, trueOrFalse, type WorkflowFlags } from '../workflows/workflow-flags';

interface RunFlags extends JobFlags, WorkflowFlags {
  correlationId?: string;
  runId?: string;
  fresh?: boolean;
  continue?: boolean;
  dryRun?: boolean;
  limit?: number;
  detach?: boolean;
  format?: string;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  rowcall run job.yaml
  rowcall run workflow.yaml --teach --save
  rowcall run --input in.csv --grpc localhost:50051/shop.v1.Scorer/Score --output out.csv
  rowcall run --input in.csv --http 'http://localhost:8080/customers/{id}' --output out.csv
  rowcall run --input in.csv --script clean.ts --output out.csv --route suspect=suspect.csv
  psql --csv -c 'TABLE users' | rowcall run job.yaml --input - --output - --format jsonl | jq .`;

export function runCommand(): Command {
  return addWorkflowFlags(addJobFlags(clientCommand('run')))
    .option('--deactivate [true|false]', "free a node's rows as soon as no other node needs them", trueOrFalse)
    .addOption(
      new Option('--save', 'write models and variable values to the file, if it completes').conflicts([
        'detach',
        'dryRun',
      ]),
    )
    .optionsGroup('Options:')
    .summary('run a job or a workflow, and wait for it')
    .description(
      'Runs a job or a workflow and waits. If its latest run on this input is unfinished, it goes on from there.',
    )
    .addOption(formatOption("of --output -; default: the input's"))
    .option('--correlation-id <id>', 'a label by which runs can be listed, paused and cancelled')
    .option('--run-id <id>', 'name the run, so that it can complete only once')
    .option('--fresh', 'start over, though an earlier run could go on or has loaded the same rows')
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
  const attendant = new Attendant();
  const { signal, onProgress } = attendant;
  giveUpOnFrozenDatabase(command, signal);
  const work = await workOf(file, flags);
  const { runId, fresh, dryRun, limit, correlationId, node, teach, deactivate } = flags;
  const prints = !('submission' in work) && printsOutput(work);
  if (flags.format && !prints) throw new InvalidError("--format is for --output -. A file's ending picks its format.");
  if (prints && (flags.json || flags.detach))
    throw new InvalidError(
      `${flags.json ? '--json' : '--detach'} prints on stdout, so it cannot go with the output "-".`,
    );
  checkPrintable(flags.format);
  const pickup = (remote || prints) && !flags.detach && !dryRun;
  const options = {
    correlationId,
    node,
    teach,
    deactivate,
    runIdentifier: runId,
    continueLatest: true,
    fresh,
    acceptChanges: flags.continue,
    dryRun,
    limit,
    pickup,
    signal,
  };

  const sameWork = { file, job: 'submission' in work ? work.anchored.workflow : work, runId };
  if (!dryRun) await useEarlierStore(command, sameWork, fresh ?? false);
  await using client = await openClient(command, dryRun ? 'scratch' : 'work');
  const jobs = 'submission' in work ? work.anchored.jobs() : [{ name: '', job: work }];
  const beforeStart = async (earlier: Run | undefined): Promise<string | undefined> => {
    if (earlier) return objectionToFiles(client, earlier, jobs);
    // A run identifier may have completed before, and then nothing is written.
    return runId ? undefined : checkNewRun(jobs);
  };
  const submit = async (spec: Job | Workflow, more: StartOptions): Promise<Run | undefined> => {
    const usesDatabase =
      'nodes' in spec || [spec.input, spec.output, ...Object.values(spec.routes ?? {})].some((it) => it?.database);
    const isOwn = (job: string): boolean => !remote || 'nodes' in spec || !spec.name || job === spec.name;
    using _ = usesDatabase
      ? showLockWaits(client, ({ job }) => job !== '' && isOwn(job) && `Planning ${job}`)
      : undefined;
    return await (flags.detach
      ? detach(client, spec, { ...options, ...more }, command)
      : client.run(spec, { ...options, ...more, onProgress, ...(pickup && remote && { beforeStart }) }));
  };
  const without = [fresh && '--fresh', limit && '--limit'].filter(Boolean).join(' and ');
  const again = `run the same command again${without && ` without ${without}`}`;

  const conclude = async (ended: Run, written: string[]): Promise<void> => {
    if (pickup && (ended.result === 'COMPLETED' || ended.report.load?.repeatOf))
      await client.handle(ended.id).confirmPickup();
    // Advice to edit a job key is no use if there is no file, or a flag overrides it.
    const isFlag = file === undefined || flags.maxFailures !== undefined;
    const message = renameSettings(ended.message, {
      ...(isFlag && { maxFailures: '--max-failures' }),
      ...(flags.maxCost && { 'cost.max': '--max-cost' }),
    });
    const raised = isSpent(ended.report.cost) ? ', with a higher --max-cost' : '';
    attendant.conclude(command, { ...ended, message }, written, again + raised);
  };

  if ('submission' in work) {
    const { workflow, keep } = await work.submission(client, remote, options);
    const ended = await submit(workflow, { keep });
    if (!ended) return;
    if (ended.dryRun || (limit && ended.result === ended.state)) await showNodes(client, ended);
    const hasRun = ended.result === ended.state;
    if (remote && hasRun) rememberFiles(ended, jobs);
    const written = hasRun ? await collectJobFiles(client, ended, jobs, remote) : [];
    if (flags.save) await saveIfCompleted(ended, () => work.save(ended));
    return await conclude(ended, written);
  }

  const { job, upload } = await handOver(work, remote);
  const ended = await submit(job, { ...upload });
  if (!ended) return;
  if (remote) rememberFiles(ended, jobs);
  if (ended.dryRun) await listRejects(client, ended);
  if (ended.dryRun && !fresh && !keepsState(work)) ended.message ||= await describeUnfinished(command, work, runId);
  const written = await collectJobFiles(client, ended, jobs, remote);
  if (!prints || !hasDelivered(ended) || ended.state !== 'COMPLETED') return await conclude(ended, written);
  await printOutput(client, ended, flags.format);
  await conclude(ended, ['stdout', ...written]);
}

async function printOutput(client: RowcallClient, { id, outputDataset }: Run, format?: string): Promise<void> {
  const inputDelimiter = !format;
  format ??= formatLike((await client.datasets.getDataset({ dataset: outputDataset })).dataset?.layout);
  await printRows(client.handle(id), 'output', format, { inputDelimiter }).catch((error: unknown) => {
    throw new UnavailableError(`${messageOf(error)} Run ${id} is COMPLETED. The same command again prints its rows.`);
  });
}

/** Returns the run only if there was nothing to start. */
async function detach(
  client: RowcallClient,
  spec: Job | Workflow,
  options: StartOptions,
  command: Command,
): Promise<Run | undefined> {
  const started = (await client.start(spec, options)).started!;
  if (started.result !== 'UNSPECIFIED') return started;
  say(
    ...opening(started),
    `No file is written here. When it ends: rowcall output ${started.id}${connectionFlags(command)}`,
  );
  if (command.opts().json) printJson('Run', RunMessage, started);
  else print(started.id);
  return undefined;
}
