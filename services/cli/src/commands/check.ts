import type { Command } from 'commander';
import { CheckJobResponse, CheckWorkflowResponse } from '#contracts/scheduler';
import { CheckScriptResponse } from '#contracts/script';
import { keepsState } from '#job/kinds/kinds';
import { isScriptFile } from '#job/scripts/imports';
import { refuseProblems } from '#job/scripts/problems';
import { describeResuming } from '#job/scripts/resuming';
import { clientCommand, isRemote, openClient } from '../connecting/open-client';
import { counted } from '../display/format';
import { printJson } from '../display/json';
import { mapping, skipped, warnings } from '../display/summary';
import { print, say } from '../display/terminal';
import { addJobFlags, scriptAt, workOf, type JobFlags } from './job-flags';
import { handOver } from '../jobs/remote-job';
import type { WorkflowFile } from '../workflows/workflow-file';
import { addWorkflowFlags, type WorkflowFlags } from '../workflows/workflow-flags';

type CheckFlags = JobFlags & WorkflowFlags & { json?: boolean };

export function checkCommand(): Command {
  return addWorkflowFlags(addJobFlags(clientCommand('check')))
    .summary('validate a job, a workflow or a script, and run nothing')
    .description(
      "Reads a job's input, learns its service's schema or compiles its script, and checks that they fit. Exits with 2 if not. The file may also be a script, whose rows have the columns of --input if that is given, or a workflow, whose graph is printed as Mermaid.",
    )
    .action(check);
}

async function check(file: string | undefined, flags: CheckFlags, command: Command): Promise<void> {
  if (file !== undefined && isScriptFile(file)) return check(undefined, { ...flags, script: file }, command);
  if (file === undefined && flags.script && !flags.input) return checkScript(flags.script, command);
  const local = await workOf(file, flags);
  if ('submission' in local) return checkWorkflow(local, flags, command);
  const { job, upload } = await handOver(local, isRemote(command));
  await using client = await openClient(command, 'scratch');
  const checked = await client.check(job, { ...upload });
  if (flags.json) return printJson('CheckJobResponse', CheckJobResponse, checked);
  const report = checked.report!;
  print(
    `The job is valid, and its input has ${counted(checked.rows, 'row')}.`,
    ...(keepsState(job) ? [describeResuming(checked.moduleState)] : []),
    ...mapping(report),
    ...(checked.outputFields.length > 0 ? [`Output fields: ${checked.outputFields.join(', ')}`] : []),
    ...skipped(report),
    ...warnings(report.warnings),
  );
}

async function checkWorkflow(file: WorkflowFile, { node, teach, json }: CheckFlags, command: Command): Promise<void> {
  await using client = await openClient(command, 'scratch');
  const { workflow } = await file.submission(client, isRemote(command));
  const checked = await client.scheduler.checkWorkflow({ workflow, options: { node, teach } });
  if (json) return printJson('CheckWorkflowResponse', CheckWorkflowResponse, checked);
  say('The workflow is valid.');
  for (const { name, moduleState } of checked.scripts) say(`Node ${name}: ${describeResuming(moduleState)}`);
  print(checked.mermaid);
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
  print(
    'The script is valid.',
    describeResuming(checked.moduleState),
    `Hooks: ${hooks.join(', ')}`,
    `Routes: ${routes.join(', ') || '(none)'}`,
  );
}
