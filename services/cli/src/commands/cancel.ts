import type { Command } from 'commander';
import { Run as RunMessage } from '#contracts/run';
import { clientCommand, openClient } from '../connecting/open-client';
import { printJson } from '../display/json';
import { outcome } from '../display/summary';
import { say } from '../display/terminal';

const PATIENCE_MS = 60_000;

export function cancelCommand(): Command {
  return clientCommand('cancel')
    .summary('stop a run')
    .description('Stops a run, and waits up to a minute for its calls in flight. Running it again goes on from there.')
    .argument('<run>', "the run's id, or the start of it")
    .action(cancel);
}

async function cancel(id: string, { json }: { json?: boolean }, command: Command): Promise<void> {
  await using client = await openClient(command, 'look');
  const handle = client.handle(id);
  const stopping = await handle.cancel();
  const run = await handle.result({ signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => stopping);
  say(...outcome(run));
  if (json) printJson('Run', RunMessage, run);
}
