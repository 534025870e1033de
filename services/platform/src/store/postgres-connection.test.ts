import { Client } from 'pg';
import { QueryRunnerAlreadyReleasedError, QueryRunnerProviderAlreadyReleasedError } from 'typeorm';
import { createDatabase, query } from '../../../../test/support/postgres';
import { describeWithPostgres } from '../../../../test/support/stores';
import { isPassing } from './postgres-connection';

describeWithPostgres('a client that a library has made', () => {
  test('loses its connection unheard, and only its queries fail', async () => {
    const url = await createDatabase();
    const client = new Client(url);
    await client.connect();
    client.removeAllListeners();
    const ended = new Promise((resolve) => client.on('end', resolve));

    await query(url, `SELECT pg_terminate_backend(${client.processID})`);
    await ended;
    expect(await client.query('SELECT 1').catch(isPassing)).toBe(true);
  });
});

// TypeORM releases a transaction's runner when its connection is lost. Built queries then throw the one, and raw the other.
test.each([QueryRunnerAlreadyReleasedError, QueryRunnerProviderAlreadyReleasedError])('%p is an outage', (Kind) => {
  expect(isPassing(new Kind())).toBe(true);
});
