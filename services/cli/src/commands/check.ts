import type { Command } from 'commander';
import { CheckJobResponse } from '#contracts/scheduler';
import { clientCommand, isRemote, openClient } from '../connecting/open-client';
import { counted } from '../display/format';
import { printJson } from '../display/json';
import { mapping, skipped, warnings } from '../display/summary';
import { print } from '../display/terminal';
import { addJobFlags, jobOf, type JobFlags } from '../jobs/job-flags';
import { forServer } from '../jobs/remote-job';

export function checkCommand(): Command {
  return addJobFlags(clientCommand('check'))
    .summary('validate a job, and run nothing')
    .description("Reads a job's input, learns its service's schema and checks that they fit. Exits with 2 if not.")
    .action(check);
}

async function check(file: string | undefined, flags: JobFlags & { json?: boolean }, command: Command): Promise<void> {
  const local = await jobOf(file, flags);
  const { job, input } = isRemote(command) ? await forServer(local) : { job: local, input: undefined };
  await using client = await openClient(command, 'scratch');
  const checked = await client.check(job, { input });
  if (flags.json) return printJson('CheckJobResponse', CheckJobResponse, checked);
  const report = checked.report!;
  print(
    `The job is valid, and its input has ${counted(checked.rows, 'row')}.`,
    ...mapping(report),
    `Output fields: ${checked.outputFields.join(', ')}`,
    ...skipped(report),
    ...warnings(report.warnings),
  );
}
