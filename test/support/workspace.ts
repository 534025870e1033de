import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { until } from './until';

export const ROOT = join(__dirname, '../..');
export const ROWCALL = join(ROOT, 'services/cli/bin/rowcall.js');

/** A temporary folder in which the built command runs. Closing it ends what it started. */
export class Workspace {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'rowcall-work-')));
  /** Added to the environment of every process started from now on. */
  readonly env = {};
  readonly started = [];

  /** `nodeFlags` are given to Node ahead of the command. */
  constructor(private readonly nodeFlags = []) {}

  path(name) {
    return join(this.folder, name);
  }

  /** An object is written as JSON, which serves for a job file. */
  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content.constructor === Object ? JSON.stringify(content, null, 2) : content);
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  has(name) {
    return existsSync(this.path(name));
  }

  /** Starts the command. `stdout` and `stderr` grow as it runs, and `ended` adds its exit `code` and any `json`. */
  start(...args) {
    return this.spawn(process.execPath, this.nodeFlags, ROWCALL, ...args);
  }

  /** Like `start`, for any program. */
  spawn(program, ...args) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('ROWCALL_'));
    const env = { ...Object.fromEntries(inherited), TMPDIR: this.folder, ...this.env };
    const child = spawn(program, args.flat(), { cwd: this.folder, env });
    const command = { child, stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (command[name] += text));
    command.ended = once(child, 'close').then(([code]) => {
      const { stdout, stderr } = command;
      return { code, stdout, stderr, json: args.flat().includes('--json') && stdout ? JSON.parse(stdout) : undefined };
    });
    this.started.push(command);
    return command;
  }

  rowcall(...args) {
    return this.start(...args).ended;
  }

  /** Starts a server, on a free port unless the flags name one, and waits until it listens at `address`. */
  serve(...args) {
    return listening(this.start('serve', ...withPort(args)));
  }

  /** Like `serve`, for one service through its own entry point. */
  serveAlone(service, ...args) {
    return listening(
      this.spawn(process.execPath, join(ROOT, `dist/services/cli/src/alone/${service}.js`), ...withPort(args)),
    );
  }

  async killAll() {
    for (const { child } of this.started) child.kill('SIGKILL');
    await Promise.allSettled(this.started.map(({ ended }) => ended));
  }

  async close() {
    await this.killAll();
    rmSync(this.folder, { recursive: true, force: true });
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

export async function listening(server) {
  server.address = await until('the server listens', () => {
    if (server.child.exitCode !== null) throw new Error(`The server ended: ${server.stderr}`);
    return /listening on (\S+)/.exec(server.stdout)?.[1];
  });
  return server;
}

function withPort(args) {
  return args.flat().includes('--port') ? args : ['--port', '0', ...args];
}
