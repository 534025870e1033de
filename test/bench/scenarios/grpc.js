const { spawnSync } = require('node:child_process');

/** BullMQ takes part where Redis is installed. */
module.exports = async (bench) => {
  const rows = bench.scaled(150_000);
  await bench.input(rows);
  const target = await bench.target();

  async function bullmq(rowsPerJob) {
    const redis = await bench.redis();
    return bench.script('bullmq', target.address, '64', redis.port, rowsPerJob).finally(redis.stop);
  }
  const results = await bench.compare({
    'a bare grpc-js script': () => bench.script('grpc', target.address, '64'),
    'the same in two processes': () => bench.script('grpc-halves', target.address, '64'),
    ...(spawnSync('redis-server', ['--version']).status === 0 && {
      'BullMQ on Redis, jobs of 1,000 rows': () => bullmq('1000'),
      'BullMQ on Redis, a job for each row': () => bullmq('1'),
    }),
    ...bench.onEachStore((store) => bench.rowcall({ ...target.job, concurrency: 64 }, store)),
    'rowcall on SQLite, in four partitions': () =>
      bench.rowcall({ ...target.job, concurrency: 16, partition: { fixedCount: 4 } }, 'SQLite'),
  });
  bench.reportBeside(results, rows);
};
