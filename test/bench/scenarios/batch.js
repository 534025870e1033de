const { sixtyFourInFlight } = require('../figures');

module.exports = async (bench) => {
  const rows = bench.scaled(150_000);
  await bench.input(rows);
  const target = await bench.target();
  const job = {
    ...target.job,
    ...sixtyFourInFlight(),
    grpc: { address: target.address, method: 'test.v1.Target/ScoreBatch' },
    batch: { field: 'items', size: 100, results: 'results' },
  };
  const results = await bench.compare({
    'a bare grpc-js script, a call for each row': () => bench.script('grpc', target.address, '64'),
    ...bench.onEachStore((store) => bench.rowcall(job, store)),
  });
  bench.reportBeside(results, rows);
};
