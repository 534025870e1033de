import { createDatabase, query } from '../../support/postgres';
import { shareServer } from '../resilience/shared-server';

const server = shareServer();
const testOnPostgres = process.env.TEST_POSTGRES_URL ? test : test.skip;

testOnPostgres('a load whose connection is lost is made again, in a job that says nothing about retries', async () => {
  const database = await createDatabase();
  // A sequence outlasts the transaction that is lost, so only the first attempt is ended.
  await query(
    database,
    `CREATE TABLE t (id integer, ebatch bigint);
     CREATE SEQUENCE attempts;
     CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
       IF nextval('attempts') = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF;
       RETURN NEW;
     END $$;
     CREATE TRIGGER hang_up BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION hang_up()`,
  );

  const run = await server.client.run({ input: { text: 'id\n1\n2\n' }, output: { database, table: 't' } });
  expect(run).toMatchObject({ result: 'COMPLETED' });
  expect(await query(database, 'SELECT id FROM t ORDER BY id')).toEqual([{ id: 1 }, { id: 2 }]);
});
