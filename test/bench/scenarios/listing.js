const Database = require('better-sqlite3');
const path = require('node:path');
const { timed } = require('../figures');
const { query } = require('../support');

module.exports = async (bench) => {
  const runs = bench.scaled(100_000);
  for (const store of bench.stores) {
    const [flag, location] = await bench.newStore(store);
    const { client, stop } = await bench.serve(flag, location);
    await client.run({ name: 'seed', input: { text: 'id,amount\n1,2\n' } });
    await copyRun(store === 'SQLite' ? inSqlite(location) : (sql) => query(location, sql), runs);

    const list = (request) => () => timed(() => client.scheduler.listRuns(request));
    const { nextPageToken } = await client.scheduler.listRuns({ pageSize: 1000 });
    const results = await bench.compare({
      [`${store}, the first page`]: list({}),
      [`${store}, a later page`]: list({ pageToken: nextPageToken }),
      [`${store}, by name`]: list({ name: 'job-7' }),
      [`${store}, by a state that no run has`]: list({ state: 'FAILED' }),
    });
    for (const run of results) {
      bench.report(run, { result: `${run.value.runs.length} of ${runs.toLocaleString('en')} runs` });
    }
    await stop();
  }
};

/** Making so many real runs would take an hour, so the history is filled with copies of one. */
async function copyRun(sql, copies) {
  const [run] = await sql('SELECT * FROM rowcall_runs');
  const varied = { id: "'abc' || n", identity: 'NULL', name: "'job-' || (n % 100)", created_at: 'created_at - n' };
  const columns = Object.keys(run).map((column) => `"${column}"`);
  const values = Object.keys(run).map((column) => varied[column] ?? `"${column}"`);
  await sql(`
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${copies - 1})
    INSERT INTO rowcall_runs (${columns.join()}) SELECT ${values.join()} FROM rowcall_runs, numbers`);
  await sql('ANALYZE');
}

function inSqlite(folder) {
  return (sql) => {
    const database = new Database(path.join(folder, 'scheduler.db'));
    const statement = database.prepare(sql);
    const rows = statement.reader ? statement.all() : statement.run();
    database.close();
    return rows;
  };
}
