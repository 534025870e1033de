const IN_FLIGHT = 64;
const SERVICE = { latency: 20, straggler: { every: 1000, latency: 1000 } };

module.exports = async (bench) => {
  const rows = bench.scaled(150_000);
  await bench.input(rows);
  const target = await bench.target(SERVICE);
  const results = await bench.compare({
    'a bare grpc-js script': () => bench.script('grpc', target.address, String(IN_FLIGHT)),
    ...bench.onEachStore((store) => bench.rowcall({ ...target.job, concurrency: IN_FLIGHT }, store)),
  });

  const { latency, straggler } = SERVICE;
  const meanLatency = latency + (straggler.latency - latency) / straggler.every;
  bench.reportBeside([{ what: 'the ideal', seconds: (rows * meanLatency) / IN_FLIGHT / 1000 }, ...results], rows);
};
