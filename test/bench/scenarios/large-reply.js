const MEGABYTES = 5;

/** The CPU time of one reply is what a run takes beyond a run of one row, for each further row. */
module.exports = async (bench) => {
  const replies = bench.scaled(20);
  const { job } = await bench.target({ http: true, replyBytes: MEGABYTES * 1e6 });
  for (const [what, output] of [
    ['with output.fields', job.output],
    ['kept whole', {}],
  ]) {
    const measure = async (rows) => {
      await bench.input(rows);
      return bench.compare(bench.onEachStore((store) => bench.rowcall({ ...job, output }, store)));
    };
    const [one, many] = [await measure(1), await measure(1 + replies)];
    for (const [at, run] of many.entries()) {
      const each = (run.cpuSeconds - one[at].cpuSeconds) / replies;
      const result = `${each.toFixed(2)} s of CPU for each reply of ${MEGABYTES} MB`;
      bench.report({ ...run, what: `${run.what}, ${what}` }, { result });
    }
  }
};
