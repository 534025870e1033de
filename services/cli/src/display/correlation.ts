import { Status, type RowcallClient } from '#sdk';
import { hasStatus } from '#platform/errors';
import { say } from './terminal';

/** For a correlation id that has matched nothing, and may be the id of a run. `flags` are those that find it. */
export async function suggestRun(
  client: RowcallClient,
  correlationId: string | undefined,
  command: string,
  flags: string,
): Promise<void> {
  if (!correlationId) return;
  try {
    const { id, name } = await client.handle(correlationId).describe();
    say(`Run ${id} of ${name} has that as its own id. Did you mean "rowcall ${command} ${id}${flags}"?`);
  } catch (error) {
    if (!hasStatus(error, Status.NOT_FOUND) && !hasStatus(error, Status.INVALID_ARGUMENT)) throw error;
  }
}
