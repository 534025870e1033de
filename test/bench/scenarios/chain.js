const { timed } = require('../figures');

module.exports = async (bench) => {
  const length = bench.scaled(200);
  const nodes = Array.from({ length }, (_, i) =>
    i === 0
      ? { name: 'n0', job: { input: { text: 'id,name\n1,a\n' } } }
      : { name: `n${i}`, from: [`n${i - 1}`], job: {} },
  );

  async function runChain(store) {
    const { client, stop } = await bench.serve(...(await bench.newStore(store)));
    const { seconds, value: run } = await timed(() => client.run({ nodes }));
    await stop();
    if (run.result !== 'COMPLETED' || run.rows.succeeded !== length)
      throw new Error(`It ended ${run.result}: ${run.message}`);
    return { seconds };
  }

  for (const run of await bench.compare(bench.onEachStore(runChain))) {
    bench.report(run, { rows: length, result: `a chain of ${length} nodes with one row` });
  }
};
