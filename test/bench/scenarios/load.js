const { execFile, spawnSync } = require('node:child_process');
const { writeFileSync } = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const { timed } = require('../figures');
const { postgresPrograms, query } = require('../support');

const TABLE =
  'CREATE TABLE customers (id bigint PRIMARY KEY, name text, email text, amount numeric, region text, ebatch bigint)';
const CHECKSUM =
  "SELECT count(*) || ' ' || sum(hashtext(concat_ws(',', id, name, email, amount, region))) AS sum FROM customers";
const COPY = "\\copy customers (id, name, email, amount, region) FROM 'in.csv' CSV HEADER";

/** pgloader's commands. Like the others, it keeps the table's index while it loads. */
const forPgloader = (database) => `
  LOAD CSV FROM 'in.csv' WITH ENCODING utf8 (id, name, email, amount, region)
  INTO ${database} TARGET TABLE customers (id, name, email, amount, region)
  WITH skip header = 1, fields optionally enclosed by '"', fields escaped by double-quote, fields terminated by ',';`;

/** pgloader takes part where it is installed. */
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
  const run = (program, ...args) => timed(() => promisify(execFile)(program, args, { cwd: bench.folder }));
  const psql = (database) => run(path.join(postgresPrograms(), 'psql'), '-X', database, '-c', COPY);
  function pgloader(database) {
    writeFileSync(path.join(bench.folder, 'in.load'), forPgloader(database));
    return run('pgloader', '--root-dir', bench.folder, 'in.load');
  }

  const results = await bench.compare({
    'psql \\copy': () => intoNewTable(psql),
    ...(spawnSync('pgloader', ['--version']).status === 0 && { pgloader: () => intoNewTable(pgloader) }),
    ...bench.onEachStore((store) =>
      intoNewTable((database) => bench.rowcall({ output: { database, table: 'customers' } }, store)),
    ),
  });
  bench.reportBeside(results, rows);
};
