import { execFile } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { QueryRunnerAlreadyReleasedError, QueryRunnerProviderAlreadyReleasedError } from 'typeorm';
import { freePort } from '../../../../test/support/ports';
import { createDatabase, postgresPrograms, query } from '../../../../test/support/postgres';
import { describeWithPostgres } from '../../../../test/support/stores';
import { identity, startTlsPostgres } from '../../../../test/support/tls-postgres';
import { Workspace } from '../../../../test/support/workspace';
import { isPassing } from '../library-errors';
import { PostgresClient } from './client';
import { parsePostgresUrl } from './url';

const connect = async (url) => new PostgresClient({ url: parsePostgresUrl(url, {}) }).connect();

describeWithPostgres('a URL means what it means to psql', () => {
  const SESSION = `SELECT concat_ws(' ', CASE WHEN ssl THEN version ELSE 'plain' END, user, current_database(),
    current_setting('search_path')) AS session FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
  const REFUSED = 'refused';
  let work, secure, places;

  beforeAll(async () => {
    work = new Workspace();
    secure = await startTlsPostgres();
    work.write('root.crt', secure.root);
    work.write('stranger.crt', (await identity('localhost')).cert);
    work.write('client.crt', secure.client.cert);
    work.write('client.key', secure.client.key);
    chmodSync(work.path('client.key'), 0o600);
    const plain = new URL(process.env.TEST_POSTGRES_URL).port;
    places = { TLS: secure.port, PLAIN: plain, DEAD: await freePort(), FILES: work.folder };
  });
  afterAll(async () => {
    secure?.remove();
    await work.close();
  });

  const urlOf = (text) => `postgres://${text.replaceAll(/TLS(?!v)|PLAIN|DEAD|FILES/g, (name) => places[name])}`;

  function byPsql(url) {
    const env = { HOME: work.folder };
    return new Promise((resolve) =>
      execFile(join(postgresPrograms(), 'psql'), ['-XAtw', '-c', SESSION, url], { env }, (error, stdout) =>
        resolve(error ? REFUSED : stdout.trim()),
      ),
    );
  }

  async function byRowcall(url) {
    const client = await connect(url).catch(() => {});
    if (!client) return REFUSED;
    return (await client.query(SESSION).finally(() => client.end())).rows[0].session;
  }

  test.each(['', 'disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'])('sslmode=%s', async (mode) => {
    const servers = ['rowcall@localhost:TLS', 'rowcall@127.0.0.1:TLS', 'rowcall@localhost:PLAIN'];
    const users = ['only_tls:secret@localhost:TLS', 'only_plain@localhost:TLS'];
    const outcomes = { psql: {}, rowcall: {} };
    for (const server of [...servers, ...users]) {
      for (const root of ['', 'sslrootcert=FILES/root.crt', 'sslrootcert=FILES/stranger.crt']) {
        const url = urlOf(`${server}/postgres?${[mode && `sslmode=${mode}`, root].filter(Boolean).join('&')}`);
        [outcomes.psql[url], outcomes.rowcall[url]] = await Promise.all([byPsql(url), byRowcall(url)]);
      }
    }
    expect(outcomes.rowcall).toEqual(outcomes.psql);
    expect(Object.values(outcomes.psql)).toContain(REFUSED);
    expect(Object.values(outcomes.psql)).toContainEqual(expect.stringMatching(mode === 'disable' ? /^plain/ : /^TLS/));
  });

  test.each([
    ['rowcall@localhost:TLS/postgres?ssl=true', 'TLSv1.3'],
    ['rowcall@localhost:TLS/postgres?ssl_max_protocol_version=TLSv1.2', 'TLSv1.2'],
    ['rowcall@localhost:TLS/postgres?sslmode=requir', REFUSED],
    ['rowcall@localhost:TLS/postgres?sslmod=require', REFUSED],
    ['rowcall@localhost:TLS/postgres?sslmode=verify-full&sslrootcert=FILES/missing.crt', REFUSED],
    ['rowcall@localhost:TLS/postgres?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=FILES/root.crt', 'TLS'],
    ['rowcall@localhost:TLS/postgres?options=-c%20search_path%3Da+b&keepalives=1', 'a+b'],
    ['/?host=localhost&port=TLS&user=rowcall&dbname=template1', 'rowcall template1'],
    ['rowcall@localhost:TLS', REFUSED],
    ['rowcall@127.0.0.1:DEAD,localhost:PLAIN/postgres', 'plain'],
    ['rowcall@localhost:PLAIN,localhost:TLS/postgres?target_session_attrs=read-write', 'plain'],
    ['rowcall@localhost:PLAIN,localhost:TLS/postgres?target_session_attrs=prefer-standby', 'plain'],
    ['rowcall@localhost:PLAIN,localhost:TLS/postgres?target_session_attrs=standby', REFUSED],
    ['certified@localhost:TLS/postgres?sslcert=FILES/client.crt&sslkey=FILES/client.key', 'certified'],
    ['certified@localhost:TLS/postgres', REFUSED],
    ['only_tls:wrong@localhost:TLS/postgres', REFUSED],
    ['odd:a#b?c+d%2F%40@localhost:TLS/postgres', 'odd'],
    ['only_tls:secret@localhost:TLS/postgres?channel_binding=require', 'TLS'],
    ['rowcall@localhost:TLS/postgres?channel_binding=require', REFUSED],
    ['clear:secret@localhost:TLS/postgres', 'clear'],
    ['clear:secret@localhost:TLS/postgres?channel_binding=require', REFUSED],
  ])('%s', async (text, expected) => {
    const session = await byRowcall(urlOf(text));
    expect(session).toBe(await byPsql(urlOf(text)));
    expect(session).toContain(expected);
  });

  test.each([
    ['rowcall@127.0.0.1:DEAD/postgres', true, /ECONNREFUSED/],
    ['rowcall@localhost:PLAIN/postgres?sslmode=require', false, /does not support SSL/],
    ['rowcall@localhost:PLAIN/missing', false, /^database "missing" does not exist$/],
    ['only_tls:wrong@localhost:TLS/postgres', false, /^password authentication failed/],
    ['rowcall@localhost:TLS/postgres?sslmode=verify-full', false, /self.signed certificate/],
    ['rowcall@localhost:TLS/postgres?sslmode=verify-ca', false, /sslrootcert is not set/],
    ['rowcall:pass/word@localhost/postgres', false, /^the URL's port is not a number[^:]*%2F/],
  ])('%s is worth waiting for: %p', async (text, passing, message) => {
    const error = await connect(urlOf(text)).catch((error) => error);
    expect([isPassing(error), error.message]).toEqual([passing, expect.stringMatching(message)]);
  });
});

test('the environment gives what the URL leaves out', () => {
  const env = { PGHOST: 'db', PGPORT: '6432', PGUSER: 'etl', PGSSLMODE: 'verify-full' };
  expect(parsePostgresUrl('postgres:///orders', env)).toMatchObject({
    servers: [{ address: 'db', port: 6432 }],
    user: 'etl',
    sslmode: 'verify-full',
  });
  expect(parsePostgresUrl('postgresql://me@[::1]:1/orders?sslmode=allow', env)).toMatchObject({
    servers: [{ address: '::1', port: 1 }],
    user: 'me',
    sslmode: 'allow',
  });
});

describeWithPostgres('a lost connection that nobody listens for', () => {
  test('fails only the queries of our client', async () => {
    const url = await createDatabase();
    const client = await connect(url);
    const ended = new Promise((resolve) => client.on('end', resolve));

    await query(url, `SELECT pg_terminate_backend(${client.processID})`);
    await ended;
    expect(await client.query('SELECT 1').catch(isPassing)).toBe(true);
  });

  test('is still thrown by the clients of the program around us, whose bigints stay text', async () => {
    const { openStore } = await import('../store/open-store.js');
    const url = await createDatabase();
    const store = await openStore({ database: url }, { name: 'empty', entities: [], migrations: [] });
    await store.onApplicationShutdown();

    expect(() => new Client().emit('error', new Error('lost'))).toThrow('lost');
    expect(await query(url, 'SELECT 1::bigint AS n')).toEqual([{ n: '1' }]);
  });
});

// TypeORM releases a transaction's runner when its connection is lost. Built queries then throw the one, and raw the other.
test.each([QueryRunnerAlreadyReleasedError, QueryRunnerProviderAlreadyReleasedError])('%p is an outage', (Kind) => {
  expect(isPassing(new Kind())).toBe(true);
});
