import { Option, type Command } from 'commander';
import { stringify } from 'lossless-json';
import { Job, type Run } from '#sdk';
import { PreconditionError } from '#platform/errors';
import { checkWritable } from '#connectors/locations/check-outputs';
import { fromFolder, STANDARD_STREAM } from '#job/jobs/data-paths';
import { pathOf } from '#job/job-file/anchor-paths';
import { filesOf } from '#job/jobs/outputs';
import { escapeTemplate } from '#job/templates/template';
import { clientCommand, openClient } from '../connecting/open-client';
import { RUN_HELP } from '../flags';
import { checkPrintable, formatOption, printRows, printStream } from '../jobs/stdout';
import { replaceUnedited } from '../jobs/local-files';
import { download } from '../jobs/remote-job';
import { NODE_FLAG, runWithRows } from '../workflows/node-run';

type Part = 'output' | 'rejects';

interface DownloadFlags {
  output?: string;
  format?: string;
  partial?: boolean;
  exact?: boolean;
  route?: string;
  node?: string;
  json?: boolean;
}

export function downloadCommand(part: Part): Command {
  const command = clientCommand(part)
    .description(part === 'output' ? "print a run's output" : "print a run's rejected rows, with line, code and error")
    .argument('<run>', RUN_HELP)
    .option(...NODE_FLAG)
    .addOption(formatOption("default: that of the job's file if it is text, else csv"))
    .addOption(
      new Option('--output <file>', 'write a file, whose ending picks the format').conflicts(['format', 'json']),
    )
    .option('--exact', 'leave cells that a spreadsheet would run as they are, also in a file')
    .action((id: string, flags: DownloadFlags) => fetchPart(part, id, flags, command));
  if (part === 'rejects') return command;
  return command
    .option('--route <name>', "one of a script's named routes, in place of its main output")
    .option('--partial', 'print what an unfinished run has so far');
}

async function fetchPart(part: Part, id: string, flags: DownloadFlags, command: Command): Promise<void> {
  const { output, partial, route } = flags;
  await using client = await openClient(command, 'look');
  const found = await client.scheduler.getRun({ id: await runWithRows(client, id, flags.node) });
  const run = found.run as Run;
  if (part === 'output' && run.state !== 'COMPLETED' && !partial) {
    throw new PreconditionError(`Run ${run.id} is ${run.state}. Add --partial for the rows that it has so far.`);
  }
  const handle = client.handle(run.id);
  if (output && output !== STANDARD_STREAM) {
    const path = fromFolder(process.cwd(), output);
    await checkWritable(path, { input: run.inputName });
    const write = () => download(handle, part, path, { partial, route, exact: flags.exact });
    // Rejects are there to be corrected. Any other path that the job does not name is the caller's to replace.
    const isGuarded =
      part === 'rejects' || filesOf(found.job ?? Job.create()).some((it) => pathOf(it, run.id) === path);
    const target = { file: escapeTemplate(path) };
    const files = Job.create(route ? { routes: { [route]: target } } : { [part]: target });
    return await (isGuarded ? replaceUnedited(client, run, files, write) : write());
  }

  const file = (route ? found.job?.routes[route] : found.job?.[part])?.file ?? '';
  const format = flags.format ?? /\.(tsv|jsonl?|ndjson)(\.gz)?$/i.exec(file)?.[1] ?? 'csv';
  if (flags.json)
    return await printStream(asOneObject(part === 'output' ? handle.rows({ partial, route }) : handle.rejects()));
  checkPrintable(format);
  await printRows(handle, part, format, { partial, route, exact: flags.exact });
}

async function* asOneObject(rows: AsyncIterable<unknown>): AsyncGenerator<string> {
  let separator = '';
  yield '{"rows":[';
  for await (const row of rows) {
    yield `${separator}${stringify(row)}`;
    separator = ',';
  }
  yield ']}\n';
}
