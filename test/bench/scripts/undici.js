const { Pool } = require('undici');
const { callEach, readRows, writeResults } = require('./each-row');

const [address, inFlight] = process.argv.slice(2);
const pool = new Pool(`http://${address}`);
const headers = { 'content-type': 'application/json' };

async function score(row) {
  const { body } = await pool.request({ method: 'POST', path: '/score', headers, body: JSON.stringify(row) });
  return body.json();
}

void callEach(readRows(), Number(inFlight), score)
  .then(writeResults)
  .then(() => pool.close());
