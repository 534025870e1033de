const { timed } = require('../figures');

const ROWS = 10;

module.exports = async (bench) => {
  const runs = bench.scaled(1000);
  const target = await bench.target();
  const text = `id,amount\n${Array.from({ length: ROWS }, (_, id) => `${id},1\n`).join('')}`;

  async function submitAll(store) {
    const { client, stop } = await bench.serve(...(await bench.newStore(store)));
    const runOne = async () => (await client.start({ ...target.job, input: { text } })).result();
    const { seconds, value: ended } = await timed(() => Promise.all(Array.from({ length: runs }, runOne)));
    await stop();
    const failed = ended.find(({ result, rows }) => result !== 'COMPLETED' || rows.succeeded !== ROWS);
    if (failed) throw new Error(`A run ended ${failed.result}: ${failed.message}`);
    return { seconds };
  }

  for (const run of await bench.compare(bench.onEachStore(submitAll))) {
    bench.report(run, { rows: runs * ROWS, result: `${runs.toLocaleString('en')} runs at once, all completed` });
  }
};
