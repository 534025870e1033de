import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { RowcallClient } from '#sdk';

export interface TestOptions {
  /** The folder that jobs' paths are relative to, and cannot leave. Default: the working folder. */
  files?: string;
  /** The values of `{secret:NAME}`. */
  secrets?: Record<string, string>;
  /** A PostgreSQL URL, to use in place of a temporary embedded store. */
  database?: string;
}

/**
 * Starts all of rowcall on a temporary store and a free port, and returns a client for it. Closing the client stops
 * the server and deletes the store. The server is a child process, so fake timers and module mocks do not reach it.
 */
export async function startRowcall(options: TestOptions = {}): Promise<RowcallClient> {
  const { files = '.', secrets = {}, database, ...others } = options;
  const [unknown] = Object.keys(others);
  if (unknown) throw new TypeError(`startRowcall has no option "${unknown}". It takes files, secrets and database.`);
  const data = await mkdtemp(join(tmpdir(), 'rowcall-test-'));
  const inherited = Object.entries(process.env).filter(([name]) => !/^ROWCALL_(?!SECRET_)/.test(name));
  const given = Object.entries(secrets).map(([name, value]) => [`ROWCALL_SECRET_${name}`, value]);
  const store = database ? ['--database', database] : ['--data', data];
  const server = fork(
    join(dirname(require.resolve('rowcall/package.json')), 'services/cli/bin/rowcall.js'),
    ['serve', '--port', '0', '--files', files, '--log-level', 'error', ...store],
    { env: Object.fromEntries([...inherited, ...given]), execArgv: [], stdio: ['ignore', 'pipe', 'inherit', 'ipc'] },
  );
  for await (const line of createInterface({ input: server.stdout! })) {
    const address = /listening on (\S+)/.exec(line)?.[1];
    if (address) return new TestClient(address, server, data);
  }
  await rm(data, { recursive: true, force: true });
  throw new Error('rowcall did not start. Its message is on stderr.');
}

class TestClient extends RowcallClient {
  constructor(
    address: string,
    private readonly server: ChildProcess,
    private readonly data: string,
  ) {
    super(address, { reconnectTimeout: 0 });
  }

  override async close(): Promise<void> {
    await super.close();
    if (this.server.kill('SIGKILL')) await once(this.server, 'exit');
    await rm(this.data, { recursive: true, force: true });
  }
}
