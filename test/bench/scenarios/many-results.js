const grpc = require('@grpc/grpc-js');
const { loadSync } = require('@grpc/proto-loader');
const events = require('node:events');
const { readFileSync, rmSync } = require('node:fs');
const { createServer } = require('node:http');
const path = require('node:path');
const { Readable } = require('node:stream');
const { promisify } = require('node:util');

const PROTO = require.resolve('../../support/target.proto');
const PAGE = 1000;

function* results(from, to) {
  for (let score = from; score < to; score++) yield { score, tier: `tier-${score % 7}` };
}

/** One input row with few results and with many, from a gRPC stream and from HTTP pages. */
module.exports = async (bench) => {
  let count;
  const streams = new grpc.Server();
  streams.addService(loadSync(PROTO)['test.v1.Target'], {
    Watch: (call) => Readable.from(results(0, count)).pipe(call),
  });
  const port = await promisify(streams.bindAsync.bind(streams))('127.0.0.1:0', grpc.ServerCredentials.createInsecure());
  const pages = createServer(({ url }, response) => {
    const from = Number(new URL(url, 'http://localhost').searchParams.get('from'));
    const to = Math.min(from + PAGE, count);
    const page = { data: [...results(from, to)], next: to < count ? to : null };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(page));
  });
  await events.once(pages.listen(0, '127.0.0.1'), 'listening');
  const jobs = {
    'a gRPC stream': { grpc: { address: `127.0.0.1:${port}`, method: 'test.v1.Target/Watch', proto: PROTO } },
    'HTTP pages': {
      http: { url: `http://127.0.0.1:${pages.address().port}/{id}` },
      reply: { each: 'data', next: { from: 'next', to: 'from' } },
    },
  };

  try {
    await bench.input(1);
    for (const [source, calls] of Object.entries(jobs)) {
      const job = { ...calls, output: { fields: ['input.id', 'score', 'tier'] } };
      for (count of [10_000, 1_000_000].map((size) => bench.scaled(size))) {
        for (const store of bench.stores) {
          const [run] = await bench.compare({ [`rowcall on ${store}`]: () => bench.rowcall(job, store) });
          const live = await liveMegabytes(bench, job, store);
          const result = `${count.toLocaleString('en')} results of ${source}, ${live} MB live`;
          bench.report(run, { rows: count, result });
        }
      }
    }
  } finally {
    streams.forceShutdown();
    pages.close();
  }
};

/** The most that each thread has held after a collection, added up. Collecting lowers the peak, so it is a run apart. */
async function liveMegabytes(bench, job, store) {
  await bench.rowcall(job, store, ['--expose-gc', '--require', require.resolve('../live-memory')]);
  const file = path.join(bench.folder, 'live.jsonl');
  const most = new Map();
  for (const line of readFileSync(file, 'utf8').trim().split('\n')) {
    const [thread, bytes] = JSON.parse(line);
    most.set(thread, Math.max(most.get(thread) ?? 0, bytes));
  }
  rmSync(file);
  return Math.round([...most.values()].reduce((sum, bytes) => sum + bytes) / 2 ** 20);
}
