const { spawnSync } = require('node:child_process');
const { writeFileSync } = require('node:fs');
const path = require('node:path');

/** HTTP calls, one at a time. Newman takes part where it is installed. It writes no output, so the calls are compared. */
module.exports = async (bench) => {
  const rows = bench.scaled(2000);
  await bench.input(rows);
  const target = await bench.target({ http: true, log: true });
  const body = { id: '{id}', amount: '{amount}' };
  const raw = JSON.stringify(body).replaceAll(/\{\w+\}/g, '{$&}');
  const item = [{ request: { ...target.job.http, body: { mode: 'raw', raw } } }];
  writeFileSync(path.join(bench.folder, 'collection.json'), JSON.stringify({ info: { name: 'score' }, item }));

  const withCalls = async (run) => ({ ...run, output: (await target.calls()).map(({ id }) => id).join() });
  const newman = () => bench.program('newman', 'run', 'collection.json', '--iteration-data', 'in.csv', '--silent');
  const job = { ...target.job, http: { ...target.job.http, body }, concurrency: 1 };
  const results = await bench.compare({
    ...(spawnSync('newman', ['--version']).status === 0 && { Newman: () => newman().then(withCalls) }),
    ...bench.onEachStore((store) => bench.rowcall(job, store).then(withCalls)),
  });
  bench.reportBeside(results, rows);
};
