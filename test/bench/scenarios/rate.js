const { percent, secondsCalling, sixtyFourInFlight } = require('../figures');

const SECONDS = 20;

module.exports = async (bench) => {
  const target = await bench.target({ latency: 5, log: true });
  for (const rateLimit of [20, 200, 2000]) {
    const rows = bench.scaled(rateLimit * SECONDS);
    await bench.input(rows);
    const job = { ...target.job, ...sixtyFourInFlight(), rateLimit };
    const results = await bench.compare(
      bench.onEachStore(async (store) => ({ ...(await bench.rowcall(job, store)), calls: await target.calls() })),
    );
    for (const run of results) {
      const average = percent((rows - 1) / secondsCalling(run.calls) / rateLimit);
      const worst = percent(mostInASecond(run.calls) / rateLimit);
      bench.report(run, { rows, result: `limit ${rateLimit}: ${average} on average, ${worst} in the worst second` });
    }
  }
};

function mostInASecond(calls) {
  let first = 0;
  return calls.reduce((most, { at }, last) => {
    while (at - calls[first].at >= 1000) first++;
    return Math.max(most, last - first + 1);
  }, 0);
}
