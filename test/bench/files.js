const { createHash } = require('node:crypto');
const { createReadStream } = require('node:fs');
const { writeFile } = require('node:fs/promises');

const ROWS_PER_WRITE = 1000;

/** About 100 bytes. */
function customer(id) {
  const name = `Customer ${id} of the Northern Wholesale and Retail Trading Company Limited`;
  return `${id},${name},${id % 997}.25,region-${id % 12}\n`;
}

function* customers(rows) {
  yield 'id,name,amount,region\n';
  for (let done = 0; done < rows; done += ROWS_PER_WRITE) {
    yield Array.from({ length: Math.min(ROWS_PER_WRITE, rows - done) }, (_, i) => customer(done + i + 1)).join('');
  }
}

function writeCustomers(file, rows) {
  return writeFile(file, customers(rows));
}

async function digestOf(file) {
  return digest(createReadStream(file));
}

async function digest(chunks) {
  const hash = createHash('sha256');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

module.exports = { digest, digestOf, writeCustomers };
