const { miller } = require('../miller');

module.exports = async (bench) => {
  const rows = bench.scaled(1_000_000);
  await bench.input(rows);
  const results = await bench.compare({
    ...miller(bench, ['cat']),
    ...bench.onEachStore((store) => bench.rowcall({}, store)),
  });
  bench.reportBeside(results, rows);
};
