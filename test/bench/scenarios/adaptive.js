const { percent, secondsCalling } = require('../figures');

const SERVICES = [
  { name: '4 calls at once', capacity: 200, options: { latency: 20, mostAtOnce: 4 } },
  { name: '50 calls at once', capacity: 1000, options: { latency: 50, mostAtOnce: 50 } },
  { name: '300 calls a second', capacity: 300, options: { latency: 20, perSecond: 300 } },
];
const SECONDS = 30;

module.exports = async (bench) => {
  for (const { name, capacity, options } of SERVICES) {
    const rows = bench.scaled(capacity * SECONDS);
    await bench.input(rows);
    const target = await bench.target({ ...options, log: true });
    const inPartitions = (fixedCount) => async () => {
      const job = { ...target.job, adaptive: true, concurrency: 256 / fixedCount, partition: { fixedCount } };
      return { ...(await bench.rowcall(job, 'SQLite')), calls: await target.calls() };
    };
    // Round trips take time too, so not even a client that knows the limit reaches the nominal capacity.
    const { mostAtOnce, perSecond } = options;
    const informed = {
      ...target.job,
      ...(perSecond ? { concurrency: 64, rateLimit: perSecond } : { concurrency: mostAtOnce }),
    };
    const results = await bench.compare({
      [`${name}, told the limit`]: async () => ({
        ...(await bench.rowcall(informed, 'SQLite')),
        calls: await target.calls(),
      }),
      [`${name}, one partition`]: inPartitions(1),
      [`${name}, four partitions`]: inPartitions(4),
    });
    for (const run of results) {
      const used = percent(rows / secondsCalling(run.calls) / capacity);
      const throttled = percent(run.calls.filter((call) => call.throttled).length / run.calls.length);
      bench.report(run, { rows, result: `${used} of capacity, ${throttled} of calls throttled` });
    }
  }
};
