const path = require('node:path');
const { ENRICH, miller } = require('../miller');

/** The work of the `script` scenario, with default settings. */
module.exports = async (bench) => {
  const rows = bench.scaled(1_000_000);
  await bench.input(rows);
  const job = { handler: { file: path.join(__dirname, '../scripts/enrich-handler.ts') } };
  const results = await bench.compare({
    ...miller(bench, ENRICH),
    ...bench.onEachStore((store) => bench.rowcall(job, store)),
  });
  bench.reportBeside(results, rows);
};
