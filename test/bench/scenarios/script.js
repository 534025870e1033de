const { readFileSync } = require('node:fs');
const { availableParallelism } = require('node:os');
const path = require('node:path');
const { ENRICH, miller } = require('../miller');

module.exports = async (bench) => {
  const rows = bench.scaled(1_000_000);
  await bench.input(rows);
  const source = readFileSync(path.join(__dirname, '../scripts/enrich.ts'), 'utf8');
  const job = { script: { source }, partition: { fixedCount: availableParallelism() } };
  const results = await bench.compare({
    ...miller(bench, ENRICH),
    ...bench.onEachStore((store) => bench.rowcall(job, store)),
  });
  bench.reportBeside(results, rows);
};
