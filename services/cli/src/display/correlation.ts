import { ignoreStatus } from '#platform/errors';
import { Status, type RowcallClient } from '#sdk';
import { say } from './terminal';

/** For a correlation id that has matched nothing, and may be a run's id or its `--run-id`. `flags` are those that find it. */
export async function suggestRun(
  client: RowcallClient,
  correlationId: string | undefined,
  command: string,
  flags: string,
): Promise<void> {
  if (!correlationId) return;
  const unknown = ignoreStatus(Status.NOT_FOUND, Status.INVALID_ARGUMENT);
  const run = await client.handle(correlationId).describe().catch(unknown);
  if (run)
    say(`Run ${run.id} of ${run.name} has that as its own id. Did you mean "rowcall ${command} ${run.id}${flags}"?`);
}
