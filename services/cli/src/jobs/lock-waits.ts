import { LoadServiceDefinition, type ListLockWaitsResponse_Wait as Wait } from '#contracts/load';
import type { RowcallClient } from '#sdk';
import { say } from '../display/terminal';

const POLL_MS = 500;

/** Says which locks some work that has no run yet is waiting for. `subjectOf` names a wait, or passes over it. */
export function showLockWaits(client: RowcallClient, subjectOf: (wait: Wait) => string | false): Disposable {
  const ended = new AbortController();
  const said = new Set<string>();
  const timer = setInterval(async () => {
    // The work itself reports a server that is out of reach.
    const answer = await client
      .service(LoadServiceDefinition)
      .listLockWaits({}, { signal: ended.signal })
      .catch(() => undefined);
    for (const wait of answer?.waits ?? []) {
      const line = subjectOf(wait) && `${subjectOf(wait)} is waiting for ${wait.obstacle}.`;
      if (line && !said.has(line)) say(line);
      if (line) said.add(line);
    }
  }, POLL_MS);
  return {
    [Symbol.dispose]() {
      clearInterval(timer);
      ended.abort();
    },
  };
}
