// Preloaded into a measured command: each thread collects its garbage now and then, and notes the bytes that are left.
const { appendFileSync } = require('node:fs');
const { threadId } = require('node:worker_threads');

function note() {
  // Buffers are freed only by the collection after the one that finds them dead.
  for (let i = 0; i < 2; i++) globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  appendFileSync('live.jsonl', `${JSON.stringify([threadId, heapUsed + external])}\n`);
}

setInterval(note, 1000).unref();
process.on('exit', note);
