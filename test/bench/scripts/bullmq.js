const { Queue, Worker } = require('bullmq');
const { callEach, readRows, writeResults } = require('./each-row');
const connect = require('./grpc-client');

const ROWS_PER_ADD = 5000;

/** Queues the rows in Redis and works them off in the same process. */
async function main(address, inFlight, port, rowsPerJob) {
  const { score, close } = connect(address);
  const connection = { host: '127.0.0.1', port };
  const rows = readRows();
  const jobs = [];
  for (let at = 0; at < rows.length; at += rowsPerJob) {
    jobs.push({ name: 'score', data: { index: jobs.length, rows: rows.slice(at, at + rowsPerJob) } });
  }

  // With several jobs at once, calls go on while the next job is being fetched.
  const concurrency = rowsPerJob === 1 ? inFlight : 4;
  const worker = new Worker('rows', ({ data }) => callEach(data.rows, inFlight / concurrency, score), {
    connection,
    concurrency,
  });
  const results = [];
  let left = jobs.length;
  const done = new Promise((resolve, reject) => {
    worker.on('failed', (_, error) => reject(error));
    worker.on('completed', ({ data }, result) => {
      results[data.index] = result;
      if (--left === 0) resolve();
    });
  });

  const queue = new Queue('rows', { connection });
  const step = Math.ceil(ROWS_PER_ADD / rowsPerJob);
  for (let at = 0; at < jobs.length; at += step) await queue.addBulk(jobs.slice(at, at + step));
  await done;
  writeResults(results.flat());
  await Promise.all([worker.close(), queue.close()]);
  close();
}

const [address, ...numbers] = process.argv.slice(2);
void main(address, ...numbers.map(Number));
