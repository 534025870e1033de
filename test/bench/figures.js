const { availableParallelism } = require('node:os');

/** The job settings for 64 calls in flight in all, spread over the cores. */
function sixtyFourInFlight() {
  const partitions = availableParallelism() >= 4 ? 4 : 2;
  return { partition: { fixedCount: partitions }, concurrency: 64 / partitions };
}

/** From the start of the first call in a target's log to the end of the last. */
function secondsCalling(calls) {
  return (calls.reduce((last, { ended }) => Math.max(last, ended), 0) - calls[0].at) / 1000;
}

function percent(share) {
  return `${(share * 100).toFixed(1)}%`;
}

async function timed(work) {
  const started = performance.now();
  const value = await work();
  return { seconds: (performance.now() - started) / 1000, value };
}

module.exports = { percent, secondsCalling, sixtyFourInFlight, timed };
