const { Pool } = require('undici');
const eachRow = require('./each-row');

const [address, inFlight] = process.argv.slice(2);
const pool = new Pool(`http://${address}`);
const headers = { 'content-type': 'application/json' };

async function score(row) {
  const { body } = await pool.request({ method: 'POST', path: '/score', headers, body: JSON.stringify(row) });
  return body.json();
}

void eachRow(Number(inFlight), score).then(() => pool.close());
