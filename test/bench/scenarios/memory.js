const { sixtyFourInFlight } = require('../figures');

module.exports = async (bench) => {
  const target = await bench.target();
  const job = { ...target.job, ...sixtyFourInFlight() };
  for (const rows of [bench.scaled(150_000), bench.scaled(1_500_000)]) {
    await bench.input(rows);
    for (const run of await bench.compare(bench.onEachStore((store) => bench.rowcall(job, store)))) {
      bench.report(run, { rows, result: `${rows.toLocaleString('en')} rows` });
    }
  }
};
