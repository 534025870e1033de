import type { Pool, PoolClient } from 'pg';
import { reacts } from './postgres-connection';

const LOOK_MS = 2000;
const SILENCE_MS = 10_000;

/**
 * Cuts the pool's connections when their database has frozen, so that queries fail as in any other outage and do not
 * wait for ever. A query that is only slow is left alone, since its database still takes new connections.
 */
export function hangUpOnSilence(pool: Pool, url: string): Disposable {
  const lent = new Set<PoolClient>();
  let hasAnswered = false;
  pool.on('acquire', (client) => lent.add(client));
  pool.on('release', (_, client) => {
    lent.delete(client);
    hasAnswered = true;
  });

  const look = async (): Promise<void> => {
    const isSuspect = lent.size > 0 && !hasAnswered;
    if (isSuspect && !(await reacts(url, SILENCE_MS)) && !hasAnswered) {
      const silence = Object.assign(new Error(`it has not answered for ${SILENCE_MS / 1000} s.`), {
        code: 'ETIMEDOUT',
      });
      for (const client of lent) client.connection.stream.destroy(silence);
    }
    hasAnswered = false;
    timer.refresh();
  };
  const timer = setTimeout(() => void look(), LOOK_MS).unref();
  return timer;
}
