const { readFileSync, writeFileSync } = require('node:fs');
const { parse, unparse } = require('papaparse');

// The parts of the script that people write: everything in memory, no retries, and nothing saved until the end.

function readRows() {
  return parse(readFileSync('in.csv', 'utf8'), { header: true, skipEmptyLines: true }).data;
}

async function callEach(rows, inFlight, call) {
  const results = [];
  let next = 0;
  async function work() {
    for (let index = next++; index < rows.length; index = next++) {
      const { score, tier } = await call(rows[index]);
      results[index] = [rows[index].id, score, tier];
    }
  }
  await Promise.all(Array.from({ length: inFlight }, work));
  return results;
}

function writeResults(results) {
  writeFileSync('out.csv', `${unparse({ fields: ['id', 'score', 'tier'], data: results }, { newline: '\n' })}\n`);
}

module.exports = { callEach, readRows, writeResults };
