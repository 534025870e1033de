import { connect } from '#sdk';
import { describeWithPgBouncer, startPgBouncer } from '../support/pgbouncer';
import { createDatabase, query } from '../support/postgres';
import { describeWithPostgres } from '../support/stores';
import { startTlsPostgres } from '../support/tls-postgres';
import { Workspace } from '../support/workspace';

/** A server on the store copies rows within a user's database, which takes every kind of connection that it makes. */
async function expectCopy(work, store, database) {
  const server = await work.serve('--database', store);
  await using client = connect(server.address);
  const input = { database, query: 'SELECT generate_series(1, 3) AS n' };

  const run = await client.run({ input, output: { database, table: 'numbers' } });

  expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 3 } });
  expect(server.stderr).not.toMatch(/error|failed|Warning/);
}

describeWithPostgres('a server', () => {
  test.concurrent('uses TLS for the store, the queues and a load, when asked to or not', async () => {
    using postgres = await startTlsPostgres();
    await using work = new Workspace();
    work.write('root.crt', postgres.root);
    for (const mode of ['', `?sslmode=verify-full&sslrootcert=${work.path('root.crt')}`]) {
      const newUrl = async () =>
        (await createDatabase(postgres.url)).replace('rowcall@127.0.0.1', 'only_tls:secret@localhost') + mode;
      await expectCopy(work, await newUrl(), await newUrl());
    }
  });

  test.concurrent('keeps its store in the schema that options names, apart from one in another', async () => {
    await using work = new Workspace();
    const store = await createDatabase();
    for (const schema of ['blue', 'green']) {
      await query(store, `CREATE SCHEMA ${schema}`);
      await expectCopy(work, `${store}?options=-c%20search_path%3D${schema}`, await createDatabase());
    }

    const schemas = "SELECT schemaname FROM pg_tables WHERE tablename = 'rowcall_executor_migrations' ORDER BY 1";
    expect(await query(store, schemas)).toEqual([{ schemaname: 'blue' }, { schemaname: 'green' }]);
    // A worker names its connection after its queue.
    const workers = await query(
      store,
      "SELECT DISTINCT application_name FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE '%partitions'",
    );
    expect(workers).toHaveLength(2);
  });
});

describeWithPgBouncer('through PgBouncer', () => {
  test.concurrent('a server and the command keep their store, and load a table', async () => {
    await using pooler = await startPgBouncer();
    await using work = new Workspace();
    const [store, database] = [await createDatabase(), await createDatabase()].map(pooler.urlOf);
    await expectCopy(work, store, database);

    work.write('job.json', { input: { database, query: 'SELECT n FROM numbers' }, output: { file: 'out.csv' } });
    expect(await work.rowcall('run', 'job.json', '--database', store)).toMatchObject({ code: 0 });
    expect(work.read('out.csv')).toBe('n\n1\n2\n3\n');
  });

  test.concurrent('a server that is turned away says why, and does not wait', async () => {
    await using pooler = await startPgBouncer();
    await using work = new Workspace();
    const store = pooler.urlOf(await createDatabase());
    for (const [url, reason] of [
      [store.replace('secret', 'wrong'), 'authentication failed'],
      [`${store}_missing`, 'does not exist'],
      [`${store}?options=-c%20geqo%3Doff`, 'unsupported startup parameter'],
    ]) {
      const ended = await work.rowcall('serve', '--port', '0', '--database', url);
      expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining(reason) });
    }
  });
});
