const { fork } = require('node:child_process');
const events = require('node:events');
const { callEach, readRows, writeResults } = require('./each-row');
const connect = require('./grpc-client');

const [address, inFlight] = process.argv.slice(2);

/** The bare script in two processes, which shows how much a second core can give at best. */
async function main() {
  const other = process.send
    ? undefined
    : events.once(fork(__filename, [address, inFlight], { execArgv: [] }), 'message');
  const rows = readRows();
  const half = other ? rows.slice(0, rows.length / 2) : rows.slice(rows.length / 2);
  const { score, close } = connect(address);
  const results = await callEach(half, inFlight / 2, score);
  close();
  if (other) writeResults(results.concat((await other)[0]));
  else process.send(results);
}

void main();
