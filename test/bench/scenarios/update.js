const { execFile } = require('node:child_process');
const path = require('node:path');
const { promisify } = require('node:util');
const { timed } = require('../figures');
const { postgresPrograms, query } = require('../support');

const CHECKSUM =
  "SELECT count(*) || ' ' || sum(hashtext(concat_ws(',', id, name, email, amount, region))) AS sum FROM customers";
const BY_HAND = [
  'CREATE TEMPORARY TABLE staged (LIKE customers)',
  "\\copy staged FROM 'in.csv' CSV HEADER",
  'UPDATE customers c SET name = s.name, email = s.email, amount = s.amount, region = s.region FROM staged s WHERE c.id = s.id',
];

module.exports = async (bench) => {
  const rows = bench.scaled(1_000_000);
  await bench.input(rows);

  async function inFullTable(update) {
    const database = await bench.newDatabase();
    await query(
      database,
      'CREATE TABLE customers (id bigint PRIMARY KEY, name text, email text, amount numeric, region text)',
    );
    await query(
      database,
      `INSERT INTO customers SELECT id, 'Customer ' || id, '', 0, 'none' FROM generate_series(1, ${rows}) id`,
    );
    await query(database, 'VACUUM ANALYZE customers');
    await query(database, 'CHECKPOINT');
    const measured = await update(database);
    const [{ sum }] = await query(database, CHECKSUM);
    // Or the next contender would pay for writing this one's pages.
    await query(database, 'DROP SCHEMA public CASCADE');
    return { ...measured, output: sum };
  }
  const commands = BY_HAND.flatMap((command) => ['-c', command]);
  const psql = (database) =>
    timed(() =>
      promisify(execFile)(path.join(postgresPrograms(), 'psql'), ['-X', database, ...commands], { cwd: bench.folder }),
    );

  const results = await bench.compare({
    'psql \\copy, UPDATE': () => inFullTable(psql),
    ...bench.onEachStore((store) =>
      inFullTable((database) =>
        bench.rowcall({ output: { database, table: 'customers', key: ['id'], action: 'UPDATE' } }, store),
      ),
    ),
  });
  bench.reportBeside(results, rows);
};
