const { createHash } = require('node:crypto');
const { createReadStream } = require('node:fs');
const { writeFile } = require('node:fs/promises');

const ROWS_PER_WRITE = 1000;
const ASCII = ['Northern', 'Harbour', 'Greenfield'];
const NOT_ASCII = ['Müller & Söhne', 'Société Générale', 'Северная', '北方貿易'];
const DOMAINS = ['example.com', 'mail.example.org', 'example.net'];

/** Of 100 names, 15 have a comma, 2 a line break and 2 a quote. Apart from that, 20 have text that is not ASCII. */
function nameCell(id) {
  const words = (id * 53) % 100 < 20 ? NOT_ASCII : ASCII;
  const name = `${words[id % words.length]} Wholesale and Retail ${id}`;
  const place = (id * 37) % 100;
  if (place < 15) return `"${name}, Limited"`;
  if (place < 17) return `"${name}\nLimited"`;
  if (place < 19) return `"${name} ""Limited"""`;
  return `${name} Limited`;
}

/** About 100 bytes. */
function customer(id) {
  const email = `buyer${id}@${DOMAINS[id % DOMAINS.length]}`;
  return `${id},${nameCell(id)},${email},${id % 997}.${10 + (id % 89)},region-${id % 12}\n`;
}

function* customers(rows) {
  yield 'id,name,email,amount,region\n';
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
