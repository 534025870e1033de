const { spawn } = require('node:child_process');
const events = require('node:events');
const { closeSync, openSync } = require('node:fs');
const { createInterface } = require('node:readline');
const { text } = require('node:stream/consumers');

/** Processes that run in one folder. */
class Processes {
  #stops = [];

  constructor(folder, variables) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('ROWCALL_'));
    this.options = { cwd: folder, env: { ...Object.fromEntries(inherited), ...variables } };
  }

  /** Starts a server. `listening()` waits for the address that it prints. */
  start(args) {
    const { child, stop } = this.#spawn(args, ['ignore', 'pipe', 'inherit', 'ipc']);
    return { process: child, listening: async () => (await printed(child, /listening on (\S+)/))[1], stop };
  }

  /** Starts a server that is not Node. */
  startProgram(program, ...args) {
    const { child, stop } = this.#spawn(args, ['ignore', 'pipe', 'inherit'], program);
    return { printed: (pattern) => printed(child, pattern), stop };
  }

  /** Runs a command to its end, and returns its time, its CPU time and its peak resident memory, threads included. */
  async measure(args) {
    const started = performance.now();
    const preload = ['--require', require.resolve('./peak-memory')];
    const { child, closed } = this.#spawn([...preload, ...args], ['ignore', 'ignore', 'pipe', 'pipe']);
    const [[code], stderr, usage] = await Promise.all([closed, text(child.stderr), text(child.stdio[3])]);
    if (code !== 0) throw new Error(`${args.join(' ')} ended with ${code}:\n${stderr}`);
    const [kilobytes, cpuSeconds] = usage.split(' ').map(Number);
    return { seconds: (performance.now() - started) / 1000, cpuSeconds, megabytes: kilobytes / 1024 };
  }

  /** Likewise for a program that is not Node, by way of GNU time. What it prints goes to the file. */
  async measureProgram(command, file) {
    const started = performance.now();
    const output = openSync(file, 'w');
    const { child, closed } = this.#spawn(['-f', '%M', ...command], ['ignore', output, 'pipe'], 'time');
    closeSync(output);
    const [[code], stderr] = await Promise.all([closed, text(child.stderr)]);
    if (code !== 0) throw new Error(`${command.join(' ')} ended with ${code}:\n${stderr}`);
    return { seconds: (performance.now() - started) / 1000, megabytes: Number(stderr) / 1024 };
  }

  stopAll() {
    return Promise.all(this.#stops.map((stop) => stop()));
  }

  #spawn(args, stdio, program = process.execPath) {
    const child = spawn(program, args, { ...this.options, stdio });
    const closed = events.once(child, 'exit');
    const stop = () => (child.kill('SIGKILL'), closed);
    this.#stops.push(stop);
    return { child, closed, stop };
  }
}

async function printed(child, pattern) {
  for await (const line of createInterface({ input: child.stdout })) if (pattern.test(line)) return pattern.exec(line);
  throw new Error(`${child.spawnargs.join(' ')} did not start.`);
}

module.exports = { Processes };
