import { Option, type Command } from 'commander';
import { stringify } from 'lossless-json';
import { fstatSync } from 'node:fs';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Run } from '#sdk';
import { codeOf, PreconditionError } from '#platform/errors';
import { checkWritable } from '#connectors/locations/check-outputs';
import { guardedCellWarnings } from '#rows/formulas';
import { clientCommand, openClient } from '../connecting/open-client';
import { warnings } from '../display/summary';
import { harmlessStream, say } from '../display/terminal';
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
  const format = new Option('--format <format>', "default: that of the job's file if it is text, else csv");
  const command = clientCommand(part)
    .description(part === 'output' ? "print a run's output" : "print a run's rejected rows, with line, code and error")
    .argument('<run>', "the run's id, or the start of it")
    .option(...NODE_FLAG)
    .addOption(format.choices(['csv', 'tsv', 'jsonl']).conflicts('json'))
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
  if (output) {
    await checkWritable(resolve(output), { input: run.inputName });
    return await download(handle, part, resolve(output), { partial, route, exact: flags.exact });
  }

  const file = (route ? found.job?.routes[route] : found.job?.[part])?.file ?? '';
  const format = flags.format ?? /\.(tsv|jsonl|ndjson)(\.gz)?$/i.exec(file)?.[1] ?? 'csv';
  // A spreadsheet may open what is redirected to a file, whereas a pipe leads to a program that wants the values.
  const exact = flags.exact ?? !fstatSync(process.stdout.fd).isFile();
  const onGuarded = (cells: number) => say(...warnings(guardedCellWarnings(new Map([[`the ${part}`, cells]]))));
  const content = flags.json
    ? asOneObject(part === 'output' ? handle.rows({ partial, route }) : handle.rejects())
    : handle.download(part, `${part}.${format}`, { partial, route, exact, onGuarded });
  const shown = process.stdout.isTTY ? harmlessStream(content) : content;
  await pipeline<AsyncIterable<string | Uint8Array>, NodeJS.WritableStream>(shown, process.stdout, {
    end: false,
  }).catch((error: unknown) => {
    if (codeOf(error) !== 'EPIPE') throw error;
  });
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
