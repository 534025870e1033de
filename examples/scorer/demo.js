// `npm run demo`: starts the service on a free port, and runs job.yaml against it in a temporary folder.
const { spawn } = require('node:child_process');
const events = require('node:events');
const { cpSync, mkdtempSync, readFileSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');
const scorer = require('./server');

const ROWCALL = path.join(__dirname, '../../services/cli/bin/rowcall.js');

const folder = mkdtempSync(path.join(tmpdir(), 'rowcall-demo-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

function head(file) {
  console.log(`\n$ head -4 ${file}`);
  console.log(readFileSync(path.join(folder, file), 'utf8').split('\n', 4).join('\n'));
}

async function rowcall(...args) {
  console.log(`\n$ rowcall ${args.join(' ')}`);
  const command = spawn(process.execPath, [ROWCALL, ...args, '--data', '.rowcall'], { cwd: folder, stdio: 'inherit' });
  const [code] = await events.once(command, 'exit');
  return code ?? 1;
}

async function main() {
  for (const file of ['job.yaml', 'customers.csv']) cpSync(path.join(__dirname, file), path.join(folder, file));
  const { port, stop } = await scorer.start();
  console.log(`The example service, shop.v1.Scorer, is listening on 127.0.0.1:${port}.`);

  head('customers.csv');
  process.exitCode = await rowcall('run', 'job.yaml', '--var', `address=127.0.0.1:${port}`);
  await stop();
  if (process.exitCode !== 0) return;

  head('scored.csv');
  console.log('\nThe job, the service and the input are in examples/scorer.');
}

void main();
