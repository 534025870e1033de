import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { freePort } from './ports';
import { serverUser } from './postgres';
import { until } from './until';

const PROGRAM = ['/usr/sbin', ...process.env.PATH.split(delimiter)]
  .map((folder) => join(folder, 'pgbouncer'))
  .find(existsSync);

export const describeWithPgBouncer =
  (PROGRAM && process.env.TEST_POSTGRES_URL) || process.env.CI ? describe : describe.skip;

/** A PgBouncer with its default settings, session mode among them, in front of the server that all test files share. */
export async function startPgBouncer() {
  const folder = mkdtempSync(join(tmpdir(), 'rowcall-pgbouncer-'));
  chmodSync(folder, 0o755);
  const port = await freePort();
  const lines = [
    '[databases]',
    `* = host=127.0.0.1 port=${new URL(process.env.TEST_POSTGRES_URL).port}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = scram-sha-256',
    'auth_file = users.txt',
  ];
  writeFileSync(join(folder, 'pgbouncer.ini'), lines.join('\n'));
  writeFileSync(join(folder, 'users.txt'), '"rowcall" "secret"\n');
  const child = spawn(PROGRAM, ['pgbouncer.ini'], { ...serverUser(), cwd: folder });
  const ended = once(child, 'close');
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await until('PgBouncer is up', () => log.includes('process up'));
  return {
    /** The same database, through the pooler. */
    urlOf: (url) => Object.assign(new URL(url), { port, password: 'secret' }).href,
    async [Symbol.asyncDispose]() {
      child.kill('SIGKILL');
      await ended;
      rmSync(folder, { recursive: true });
    },
  };
}
