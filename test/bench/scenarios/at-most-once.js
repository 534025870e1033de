const LATENCY = 20;

module.exports = async (bench) => {
  const target = await bench.target({ latency: LATENCY });
  for (const concurrency of [1, 8, 64]) {
    const rows = bench.scaled(500 * concurrency);
    await bench.input(rows);
    for (const store of bench.stores) {
      const run = (atMostOnce) => () => bench.rowcall({ ...target.job, concurrency, atMostOnce }, store);
      const results = await bench.compare({
        [`${concurrency} at once on ${store}`]: run(false),
        [`${concurrency} at once on ${store}, atMostOnce`]: run(true),
      });
      bench.reportBeside(results, rows);
    }
  }
};
