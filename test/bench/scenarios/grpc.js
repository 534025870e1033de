const { sixtyFourInFlight } = require('../figures');

module.exports = async (bench) => {
  const rows = bench.scaled(150_000);
  await bench.input(rows);
  const target = await bench.target();
  const results = await bench.compare({
    'a bare grpc-js script': () => bench.script('grpc', target.address, '64'),
    ...bench.onEachStore((store) => bench.rowcall({ ...target.job, ...sixtyFourInFlight() }, store)),
    'rowcall on SQLite, one partition': () => bench.rowcall({ ...target.job, concurrency: 64 }, 'SQLite'),
  });
  bench.reportBeside(results, rows);
};
