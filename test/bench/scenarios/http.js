module.exports = async (bench) => {
  const rows = bench.scaled(150_000);
  await bench.input(rows);
  const target = await bench.target({ http: true });
  const results = await bench.compare({
    'a bare undici script': () => bench.script('undici', target.address, '64'),
    ...bench.onEachStore((store) => bench.rowcall({ ...target.job, concurrency: 64 }, store)),
  });
  bench.reportBeside(results, rows);
};
