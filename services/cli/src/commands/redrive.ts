import type { Command } from 'commander';
import { Job, type RowcallClient, type Run } from '#sdk';
import { InvalidError } from '#platform/errors';
import { contentOf } from '#connectors/locations/file-content';
import { pathOf } from '#job/job-file/anchor-paths';
import { fromFolder, isUrl } from '#job/jobs/data-paths';
import { withOnlyFiles } from '#job/jobs/outputs';
import { isSpent } from '#job/jobs/spending';
import { escapeTemplate } from '#job/templates/template';
import { giveUpOnFrozenDatabase } from '../connecting/frozen-database';
import { clientCommand, isRemote, openClient } from '../connecting/open-client';
import { renameSettings } from '../display/settings';
import { say } from '../display/terminal';
import { EXIT_CODES_HELP } from '../exit-codes';
import { positiveNumber, RUN_HELP, wholeNumber } from '../flags';
import { Attendant, connectionFlags } from '../jobs/attend';
import { checkReplaceable, noteReplaceable } from '../jobs/local-files';
import { rememberedFiles } from '../jobs/own-files';
import { checkLocalFiles, collectFiles } from '../jobs/remote-job';
import { contentAt } from '../jobs/uploads';
import { NODE_FLAG, runWithRows } from '../workflows/node-run';

interface RedriveFlags {
  node?: string;
  input?: string;
  output?: string;
  rejects?: string;
  batchSize?: number;
  maxCost?: number;
  encoding?: string;
  asTyped?: boolean;
}

export function redriveCommand(): Command {
  return clientCommand('redrive')
    .summary("call a run's rejected rows again")
    .description(
      'Calls the rejected rows of a run again, with any that it has not got to, and rewrites its output in input order. ' +
        "A node's repaired rows go on through the later nodes of its workflow.",
    )
    .argument('<run>', RUN_HELP)
    .argument('[corrections]', 'its rejects file, with rows corrected')
    .option(...NODE_FLAG)
    .option('--input <file>', 'the same as giving corrections')
    .option('--encoding <name>', 'of the corrections, such as windows-1252; default: UTF-8')
    .option('--as-typed', 'take every difference for an edit, also one that a spreadsheet makes, such as 7 for 007')
    .option('--output <file>', 'also write the output here')
    .option('--rejects <file>', 'also write the remaining rejects here')
    .option('--batch-size <rows>', "in place of the job's batch.size; with 1, each row stands alone", wholeNumber(1))
    .option('--max-cost <amount>', "in place of the job's cost.max", positiveNumber)
    .addHelpText('after', EXIT_CODES_HELP)
    .action(redrive);
}

async function redrive(
  id: string,
  corrections: string | undefined,
  flags: RedriveFlags,
  command: Command,
): Promise<void> {
  if (corrections && flags.input) throw new InvalidError('Give the corrections once, with or without --input.');
  const attendant = new Attendant();
  const { signal, onProgress } = attendant;
  giveUpOnFrozenDatabase(command, signal);
  const [output, rejects] = [flags.output, flags.rejects].map(
    (file) => file && escapeTemplate(fromFolder(process.cwd(), file)),
  );
  const copies = Job.create({ output: { file: output }, rejects: { file: rejects } });
  await checkLocalFiles(copies);

  await using client = await openClient(command, 'work');
  const handle = client.handle(await runWithRows(client, id, flags.node));
  const { input: file = corrections, encoding, asTyped, batchSize, maxCost } = flags;
  const handedIn = file && (await contentOf(file))?.digest;
  const before = await handle.describe();
  const ownFiles = async (run: Run) => [
    ...(isRemote(command) ? await rememberedFiles(client, run) : []),
    { run, files: copies },
  ];
  const whole = before.node ? await client.handle(before.parent).describe() : before;
  const hasWork = before.state !== 'COMPLETED' || whole.state !== 'COMPLETED' || before.rows.rejected > 0;
  for (const { run, files } of hasWork ? await ownFiles(before) : []) {
    const path = files.rejects?.file && pathOf(files.rejects.file, run.node ? run.parent : run.id);
    const isHandedIn = handedIn && path && (await contentOf(path))?.digest === handedIn;
    await checkReplaceable(client, run, isHandedIn ? { ...files, rejects: undefined } : files);
  }
  const options = { corrections: file && contentAt(file), encoding, asTyped, batchSize, maxCost, signal, onProgress };
  const ended = await handle.redrive(options).catch(inTermsOfFlags);
  // If later nodes have taken the rows, it is their workflow that has had a try.
  const run = ended.id === before.id ? ended : await handle.describe();
  if (handedIn && run.tries > before.tries) await noteReplaceable(client, run, [handedIn]);
  const written: string[] = [];
  for (const own of await ownFiles(run)) written.push(...(await collectFiles(client, own.run, own.files, true)));
  written.push(...(await writtenBy(client, ended, isRemote(command) ? isUrl : () => true)));
  const raised = isSpent(run.report.cost) ? 'a higher --max-cost and ' : '';
  const isNodeDone = ended !== run && run.state === 'COMPLETED';
  const again = isNodeDone ? 'run the workflow again' : `redrive it again, with ${raised}no corrections`;
  attendant.conclude(command, ended, [...new Set(written)], again);
  if (isRemote(command) && written.length === 0 && ended.result === 'COMPLETED') {
    const node = ended === run ? '' : ' --node NAME';
    say(`Fetch the new output with "rowcall output ${ended.id}${connectionFlags(command)}${node} --output FILE".`);
  }
}

/** The files that a try has written itself: a job's own, or those of the nodes that had a part in it. */
async function writtenBy(client: RowcallClient, ended: Run, isReachable: (file: string) => boolean): Promise<string[]> {
  const written: string[] = [];
  for (const id of ended.nodes.length > 0 ? ended.nodes.flatMap(({ run }) => run || []) : [ended.id]) {
    const { job } = await client.scheduler.getRun({ id });
    const run = id === ended.id ? ended : await client.handle(id).describe();
    if (job && run.startedAt! >= ended.startedAt!)
      written.push(...(await collectFiles(client, run, withOnlyFiles(job, isReachable), false)));
  }
  return written;
}

/** The corrections have no job, whose setting a message would name. */
function inTermsOfFlags(error: unknown): never {
  if (error instanceof Error) error.message = renameSettings(error.message, { 'input.encoding': '--encoding' });
  throw error;
}
