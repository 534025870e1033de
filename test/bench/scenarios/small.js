const ROWS = 100;

module.exports = async (bench) => {
  await bench.input(ROWS);
  const target = await bench.target();
  const results = await bench.compare({
    'a bare grpc-js script': () => bench.script('grpc', target.address, '1'),
    ...bench.onEachStore((store) => bench.rowcall(target.job, store)),
  });
  bench.reportBeside(results, ROWS);
};
