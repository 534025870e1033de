import type { Command } from 'commander';
import { CheckJobResponse } from '#contracts/scheduler';
import { CheckScriptResponse } from '#contracts/script';
import { isScriptFile } from '#platform/scripts/imports';
import { refuseProblems } from '#platform/scripts/problems';
import { clientCommand, isRemote, openClient } from '../connecting/open-client';
import { counted } from '../display/format';
import { printJson } from '../display/json';
import { mapping, skipped, warnings } from '../display/summary';
import { print } from '../display/terminal';
import { addJobFlags, jobOf, scriptAt, type JobFlags } from '../jobs/job-flags';
import { forServer } from '../jobs/remote-job';

export function checkCommand(): Command {
  return addJobFlags(clientCommand('check'))
    .summary('validate a job or a script, and run nothing')
    .description(
      "Reads a job's input, learns its service's schema or compiles its script, and checks that they fit. Exits with 2 if not. The file may also be a script, whose rows have the columns of --input if that is given.",
    )
    .action(check);
}

async function check(file: string | undefined, flags: JobFlags & { json?: boolean }, command: Command): Promise<void> {
  if (file !== undefined && isScriptFile(file)) return check(undefined, { ...flags, script: file }, command);
  if (file === undefined && flags.script && !flags.input) return checkScript(flags.script, command);
  const local = await jobOf(file, flags);
  const { job, input } = isRemote(command) ? await forServer(local) : { job: local, input: undefined };
  await using client = await openClient(command, 'scratch');
  const checked = await client.check(job, { input });
  if (flags.json) return printJson('CheckJobResponse', CheckJobResponse, checked);
  const report = checked.report!;
  print(
    `The job is valid, and its input has ${counted(checked.rows, 'row')}.`,
    ...mapping(report),
    ...(checked.outputFields.length > 0 ? [`Output fields: ${checked.outputFields.join(', ')}`] : []),
    ...skipped(report),
    ...warnings(report.warnings),
  );
}

async function checkScript(file: string, command: Command): Promise<void> {
  const script = await scriptAt(file);
  await using client = await openClient(command, 'scratch');
  const checked = await client.scripts.checkScript({ script });
  const { json } = command.opts();
  if (json) printJson('CheckScriptResponse', CheckScriptResponse, checked);
  refuseProblems(checked.problems);
  if (json) return;
  const hooks = checked.outline.filter(({ kind }) => kind === 'HOOK').map(({ name }) => name);
  const routes = [
    ...checked.routes.map((route) => route || '(the output)'),
    ...(checked.computedRoutes ? ['(computed)'] : []),
  ];
  print('The script is valid.', `Hooks: ${hooks.join(', ')}`, `Routes: ${routes.join(', ') || '(none)'}`);
}
