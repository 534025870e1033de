import { execFile, execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from 'pg';
import { freePort } from './ports';

const DEBIAN = '/usr/lib/postgresql';

/** The folder of PostgreSQL's server programs, if this machine has them. */
export function postgresPrograms() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [...versions.map((version) => join(DEBIAN, version, 'bin')), ...process.env.PATH.split(delimiter)];
  return folders.find((folder) => existsSync(join(folder, 'initdb')));
}

/** Whom to run a server as. PostgreSQL and PgBouncer refuse to run as root. */
export function serverUser() {
  const idOf = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return process.getuid() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : {};
}

/**
 * A throwaway PostgreSQL on a free loopback port, with its data in a new folder under `parent`. `files` are put among
 * that data, such as a `pg_hba.conf`.
 */
export async function startPostgres({ parent = tmpdir(), fsync = false, files = {} } = {}) {
  const folder = mkdtempSync(join(parent, 'rowcall-pg-'));
  const user = serverUser();
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const port = await freePort();
  const settings = `-p ${port} -h 127.0.0.1 -k '' -c max_connections=400 -c fsync=${fsync ? 'on' : 'off'}`;
  const controls = (exec) => {
    const run = (program, ...args) =>
      exec(join(postgresPrograms(), program), ['-D', join(folder, 'data'), ...args], {
        ...user,
        cwd: folder,
        stdio: 'pipe',
      });
    return {
      create: () => run('initdb', '-U', 'rowcall', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'),
      start: () => run('pg_ctl', 'start', '-w', '-l', join(folder, 'log'), '-o', settings),
      stop: (mode = 'fast') => run('pg_ctl', 'stop', '-w', '-m', mode),
    };
  };
  const { start, stop } = controls(execFileSync);
  const background = controls(promisify(execFile));
  await background.create();
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, 'data', name), content, { mode: 0o600 });
    if (user.uid) chownSync(join(folder, 'data', name), user.uid, user.gid);
  }
  await background.start();
  return {
    url: `postgres://rowcall@127.0.0.1:${port}/postgres`,
    folder,
    start,
    stop,
    /** The same two as promises, which leave this process free to run its proxies and services meanwhile. */
    background,
    remove() {
      if (existsSync(join(folder, 'data', 'postmaster.pid'))) stop('immediate');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** The URL of a new, empty database, by default on the server that all test files share. */
export async function createDatabase(server = process.env.TEST_POSTGRES_URL) {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await query(server, `CREATE DATABASE ${name}`);
  return server.replace(/postgres$/, name);
}

export async function query(url, sql, values = []) {
  const client = new Client(url);
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}
