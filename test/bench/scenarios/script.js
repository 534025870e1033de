const { spawnSync } = require('node:child_process');
const { readFileSync } = require('node:fs');
const { availableParallelism } = require('node:os');
const path = require('node:path');

const IN_MILLER = '$region = toupper($region); $cents = int(round($amount * 119))';

/** Miller has no sandbox and no checkpoints. It takes part where it and GNU time are installed. */
module.exports = async (bench) => {
  const rows = bench.scaled(1_000_000);
  await bench.input(rows);
  const source = readFileSync(path.join(__dirname, '../scripts/gross.ts'), 'utf8');
  const job = { script: { source }, partition: { fixedCount: availableParallelism() } };
  const hasMiller = spawnSync('time', ['-f', '%M', 'mlr', '--version']).status === 0;
  const results = await bench.compare({
    ...(hasMiller && { Miller: () => bench.program('mlr', '--csv', 'put', IN_MILLER, 'in.csv') }),
    ...bench.onEachStore((store) => bench.rowcall(job, store)),
  });
  bench.reportBeside(results, rows);
};
