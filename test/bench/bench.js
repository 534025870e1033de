const { randomUUID } = require('node:crypto');
const events = require('node:events');
const { existsSync, mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');
const { connect } = require('#sdk');
const { digestOf, writeCustomers } = require('./files');
const { Processes } = require('./processes');
const { createDatabase, freePort, startPostgres } = require('./support');

const ROWCALL = path.join(__dirname, '../../services/cli/bin/rowcall.js');

/** What a scenario works with: a temporary folder, processes and stores that end with it, and the table of results. */
class Bench {
  folder = mkdtempSync(path.join(tmpdir(), 'rowcall-bench-'));
  #processes = new Processes(this.folder, { ROWCALL_CLUSTER_TOKEN: randomUUID() });
  #clients = [];
  #postgres;

  constructor({ name, runs, scale, database, alone }) {
    Object.assign(this, { name, runs, scale, alone });
    this.stores = database ? ['SQLite', 'PostgreSQL'] : ['SQLite'];
  }

  scaled(size) {
    return Math.max(1, Math.round(size * this.scale));
  }

  /** Writes in.csv. */
  input(rows) {
    return writeCustomers(path.join(this.folder, 'in.csv'), rows);
  }

  /** Starts the service to call, with the options of target.js. `calls()` returns its log and clears it. */
  async target(options = {}) {
    const child = this.#processes.start([path.join(__dirname, 'target.js'), JSON.stringify(options)]);
    const address = await child.listening();
    return {
      address,
      job: options.http
        ? { http: { url: `http://${address}/score`, method: 'POST' }, output: { fields: ['id', 'score', 'tier'] } }
        : { grpc: { address, method: 'test.v1.Target/Score' }, output: { fields: ['id', 'score', 'tier'] } },
      calls: async () => (child.process.send('calls'), (await events.once(child.process, 'message'))[0]),
    };
  }

  /** The flag and the location of an empty store. */
  async newStore(kind) {
    if (kind === 'SQLite') return ['--data', mkdtempSync(path.join(this.folder, 'store-'))];
    return ['--database', await this.newDatabase()];
  }

  /** The URL of an empty PostgreSQL database. */
  async newDatabase() {
    this.#postgres ??= await startPostgres({ fsync: true });
    return createDatabase(this.#postgres.url);
  }

  /** Starts an empty Redis that saves nothing, which is Redis at its fastest. */
  async redis() {
    const port = String(await freePort());
    const server = this.#processes.startProgram('redis-server', '--bind', '127.0.0.1', '--port', port, '--save', '');
    await server.printed(/Ready to accept connections/);
    return { port, stop: server.stop };
  }

  /** Times a whole `rowcall run` over in.csv, on an empty store. */
  async rowcall(job, store, nodeFlags = []) {
    const output = job.output?.table ? job.output : { ...job.output, file: 'out.csv' };
    const whole = { input: { file: 'in.csv' }, ...job, output };
    writeFileSync(path.join(this.folder, 'job.json'), JSON.stringify(whole));
    return this.#time([...nodeFlags, ROWCALL, 'run', 'job.json', ...(await this.newStore(store))]);
  }

  /** Times one of scripts/, which reads in.csv and writes out.csv. */
  script(name, ...args) {
    return this.#time([path.join(__dirname, 'scripts', `${name}.js`), ...args]);
  }

  /** Times another program, which reads in.csv and prints its output. */
  async program(...command) {
    const file = path.join(this.folder, 'out.csv');
    return { ...(await this.#processes.measureProgram(command, file)), output: await digestOf(file) };
  }

  /** Starts `rowcall serve`, and returns a client for it and the way to stop it. */
  async serve(...flags) {
    const child = this.#processes.start([ROWCALL, 'serve', '--port', '0', '--log-level', 'error', ...flags]);
    const client = connect(await child.listening());
    this.#clients.push(client);
    return { client, stop: child.stop };
  }

  /** A contender for each store. */
  onEachStore(measure) {
    return Object.fromEntries(this.stores.map((store) => [`rowcall on ${store}`, () => measure(store)]));
  }

  /**
   * Runs the contenders in turns, so that a change in the machine's mood reaches them all. Each returns `seconds`,
   * and an `output` that must equal the others'. Returns each one's median run, with its name as `what`.
   */
  async compare(all) {
    const isWanted = ([name]) => !this.alone || name in this.onEachStore();
    const contenders = Object.fromEntries(Object.entries(all).filter(isWanted));
    const samples = [];
    for (let run = 0; run < this.runs; run++) {
      for (const [what, measure] of Object.entries(contenders)) samples.push({ what, ...(await measure()) });
    }
    const odd = samples.find(({ output }) => output !== samples[0].output);
    if (odd) throw new Error(`The output of ${odd.what} differs from that of ${samples[0].what}.`);
    return Object.keys(contenders).map((name) => {
      const own = samples.filter(({ what }) => what === name).sort((a, b) => a.seconds - b.seconds);
      return { ...own[own.length >> 1], megabytes: Math.max(...own.map(({ megabytes }) => megabytes)) };
    });
  }

  report({ what, seconds, megabytes }, { rows, result = '' }) {
    const time = seconds < 1 ? `${(seconds * 1000).toFixed(1)} ms` : `${seconds.toFixed(2)} s`;
    const speed = rows ? Math.round(rows / seconds).toLocaleString('en') : '';
    const memory = megabytes ? `${Math.round(megabytes)} MB` : '';
    console.log(`| ${[this.name, what, time, speed, memory, result].join(' | ')} |`);
  }

  /** Reports each result's speed as a multiple of the first one's. */
  reportBeside([baseline, ...others], rows) {
    this.report(baseline, { rows, result: `${rows.toLocaleString('en')} rows` });
    for (const other of others) {
      this.report(other, { rows, result: `${(baseline.seconds / other.seconds).toFixed(2)} × ${baseline.what}` });
    }
  }

  async close() {
    await Promise.all(this.#clients.map((client) => client.close()));
    await this.#processes.stopAll();
    this.#postgres?.remove();
    rmSync(this.folder, { recursive: true, force: true });
  }

  async #time(args) {
    const file = path.join(this.folder, 'out.csv');
    rmSync(file, { force: true });
    return { ...(await this.#processes.measure(args)), output: existsSync(file) && (await digestOf(file)) };
  }
}

module.exports = { Bench };
