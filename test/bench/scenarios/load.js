const { execFile } = require('node:child_process');
const path = require('node:path');
const { promisify } = require('node:util');
const { timed } = require('../figures');
const { postgresPrograms, query } = require('../support');

const TABLE = 'CREATE TABLE customers (id bigint PRIMARY KEY, name text, amount numeric, region text, ebatch bigint)';
const CHECKSUM =
  "SELECT count(*) || ' ' || sum(hashtext(concat_ws(',', id, name, amount, region))) AS sum FROM customers";
const COPY = "\\copy customers (id, name, amount, region) FROM 'in.csv' CSV HEADER";

module.exports = async (bench) => {
  const rows = bench.scaled(2_000_000);
  await bench.input(rows);

  async function intoNewTable(load) {
    const database = await bench.newDatabase();
    await query(database, TABLE);
    const measured = await load(database);
    const [{ sum }] = await query(database, CHECKSUM);
    // Or the next contender would pay for writing this one's pages.
    await query(database, 'DROP TABLE customers');
    await query(database, 'CHECKPOINT');
    return { ...measured, output: sum };
  }
  const psql = (database) =>
    timed(() =>
      promisify(execFile)(path.join(postgresPrograms(), 'psql'), ['-X', database, '-c', COPY], { cwd: bench.folder }),
    );

  const results = await bench.compare({
    'psql \\copy': () => intoNewTable(psql),
    ...bench.onEachStore((store) =>
      intoNewTable((database) => bench.rowcall({ output: { database, table: 'customers' } }, store)),
    ),
  });
  bench.reportBeside(results, rows);
};
