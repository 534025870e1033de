const path = require('node:path');
const { timed } = require('../figures');
const { digest } = require('../files');

const PARTITIONS_PER_PROCESS = 4;

module.exports = async (bench) => {
  const rows = bench.scaled(12_000);
  await bench.input(rows);
  const target = await bench.target({ latency: 50 });
  const job = { ...target.job, partition: { fixedCount: 4 * PARTITIONS_PER_PROCESS }, concurrency: 2 };

  const onProcesses = (length) => async () => {
    const flags = [...(await bench.newStore('PostgreSQL')), '--max-partitions', String(PARTITIONS_PER_PROCESS)];
    const servers = await Promise.all(Array.from({ length }, () => bench.serve(...flags, '--threads', '1')));
    const { client } = servers[0];
    const { seconds, value: run } = await timed(() => client.run(job, { input: path.join(bench.folder, 'in.csv') }));
    const output = await digest(client.handle(run.id).download('output', 'out.csv'));
    await Promise.all(servers.map(({ stop }) => stop()));
    return { seconds, output };
  };
  bench.reportBeside(await bench.compare({ 'one process': onProcesses(1), 'four processes': onProcesses(4) }), rows);
};
