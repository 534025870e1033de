import type { Command } from 'commander';
import { Run as RunMessage } from '#contracts/run';
import { CancelRunsResponse } from '#contracts/scheduler';
import type { CancelOptions, RowcallClient, Run, Selector } from '#sdk';
import { durationOf } from '#platform/durations';
import { readText } from '#platform/files/read-text';
import { clientCommand, openClient } from '../connecting/open-client';
import { suggestRun } from '../display/correlation';
import { printJson } from '../display/json';
import { outcome } from '../display/summary';
import { say } from '../display/terminal';
import { durationMs, wholeNumber } from '../flags';
import { connectionFlags } from '../jobs/attend';

const PATIENCE_MS = 60_000;

export function pauseCommand(): Command {
  return selecting('pause', (client, runs, { retries, timeout }: { retries?: number; timeout?: number }) =>
    client.pause(runs, { retries, timeout: timeout === undefined ? undefined : durationOf(timeout) }),
  )
    .summary('pause runs')
    .description('Pauses runs, and returns once their calls in flight are saved.')
    .option('--retries <n>', 'with --timeout: a run stops unless it is resumed within their product', wholeNumber(1))
    .option('--timeout <duration>', 'see --retries', durationMs);
}

export function resumeCommand(): Command {
  return selecting('resume', (client, runs) => client.resume(runs)).description('let paused runs go on');
}

export function cancelCommand(): Command {
  return selecting('cancel', cancel)
    .summary('stop runs')
    .description(
      'Stops runs, and waits up to a minute for their calls in flight. Running one again goes on from there.',
    )
    .option('--node <name>', 'only this node of a workflow, and what depends on it')
    .option('--let-finish', 'start nothing more, but leave running nodes and invoked workflows to finish')
    .option('--cancel-triggers', "also disable the definition's triggers, and drop their waiting firings");
}

export function controlCommand(): Command {
  return clientCommand('control')
    .description('pause, resume or cancel as an EagleML RunTaskRequest says')
    .argument('<file>', 'the XML document')
    .action(async (file: string, { json }: { json?: boolean }, command: Command) => {
      const xml = readText(file);
      await using client = await openClient(command, 'look');
      reportAffected((await client.scheduler.runTask({ xml })).runs as Run[], json);
    });
}

async function cancel(
  client: RowcallClient,
  runs: Selector,
  { node, letFinish, cancelTriggers }: CancelOptions,
): Promise<Run[]> {
  const stopping = await client.cancel(runs, { node, letFinish, cancelTriggers });
  // The rest of the run goes on, for as long as it takes.
  if (node || letFinish) return stopping;
  const signal = AbortSignal.timeout(PATIENCE_MS);
  return Promise.all(
    stopping.map((run) =>
      client
        .handle(run.id)
        .result({ signal })
        .catch(() => run),
    ),
  );
}

function selecting<Flags>(
  name: string,
  act: (client: RowcallClient, runs: Selector, flags: Flags) => Promise<Run[]>,
): Command {
  return clientCommand(name)
    .argument('[run]', "a run's id, the start of that, or its --run-id")
    .option('--correlation-id <id>', 'the runs with this correlation id')
    .option('--name <name>', 'the runs of this job or workflow')
    .action(async (id: string | undefined, flags: Flags & Selector & { json?: boolean }, command: Command) => {
      await using client = await openClient(command, 'look');
      const runs = await act(client, { id, name: flags.name, correlationId: flags.correlationId }, flags);
      reportAffected(runs, flags.json, id !== undefined);
      if (runs.length === 0) await suggestRun(client, flags.correlationId, name, connectionFlags(command));
    });
}

/** A run that was named by its id is printed by itself, and any other selection as a list. */
function reportAffected(runs: Run[], json = false, single = false): void {
  if (runs.length === 0) say('No unfinished run matches.');
  for (const run of runs) say(`Run ${run.id} of ${run.name}:`, ...outcome(run));
  if (json && single && runs[0]) printJson('Run', RunMessage, runs[0]);
  else if (json) printJson('CancelRunsResponse', CancelRunsResponse, { runs });
}
