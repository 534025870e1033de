import { execFileSync } from 'node:child_process';
import { closeSync, constants, openSync, renameSync, writeFileSync, writeSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { Workspace } from '../../support/workspace';
import { SHORT_LIVED } from './short-lived';

const STOPPED = 3;
const UNKNOWN = 6;

/** `rowcall run` with no server. When a fault ends it, the same command is given again, and nothing else is done. */
export async function localCommand(openStore) {
  const workspace = new Workspace(SHORT_LIVED);
  workspace.env.ROWCALL_LOG_LEVEL = 'info';
  const store = await openStore(workspace);
  let trial, command;
  const storeFlags = await store.attach((sign) => trial.reach(sign));
  const end = (signal) => async () => {
    command.child.kill(signal);
    await command.ended;
  };

  async function insist(args, attend = () => {}) {
    for (;;) {
      const faultsBefore = trial.struck.length;
      command = workspace.start(...args, '--json', storeFlags);
      const [{ code, json, stderr }] = await Promise.all([command.ended, attend()]);
      if (code === 0) return { ...json, message: '', rows: asNumbers(json.rows) };
      const explained = trial.struck.length > faultsBefore && [null, STOPPED, UNKNOWN].includes(code);
      if (!explained) throw new Error(`The command ended with ${code}: ${stderr}`);
      await trial.calm();
    }
  }

  return {
    workspace,
    store,
    faults: {
      'kill -9': end('SIGKILL'),
      SIGTERM: end('SIGTERM'),
      async SIGSTOP({ random }) {
        const { child } = command;
        child.kill('SIGSTOP');
        // Now and then for longer than its lease.
        await setTimeout(random.pick([300, 1000, 6000]));
        child.kill('SIGCONT');
      },
      ...(storeFlags[0] === '--database' && { 'cut connections': () => store.cut() }),
      ...store.faults,
    },

    async run(workload, current) {
      trial = current;
      const file = workspace.path(`${trial.name}.csv`);
      if (workload.isWorkflow) writeFileSync(file, workload.input);
      else makePipe(file);
      workspace.write('job.json', workload.definition({ file }));
      const args = ['run', 'job.json', '--run-id', trial.name];
      const run = await insist(args, () =>
        workload.isWorkflow ? followLog(command, trial) : feed(file, workload.input, command, trial),
      );
      if (!workload.redrive) return run;
      const redriven = await insist(['redrive', workload.redrive(run)]);
      // If the fault came after the workflow's end, the answer is about the node alone.
      return redriven.result === 'ALREADY_COMPLETE' ? insist(['show', run.id]) : redriven;
    },

    // Its last process has ended with its last run.
    settle() {},

    async [Symbol.asyncDispose]() {
      await workspace.close();
      await store.close();
    },
  };
}

/** A workflow takes no pipe. It reads its input and plans its first node as soon as it has started. */
function followLog({ child }, trial) {
  child.stderr.on('data', (chunk) => chunk.includes('"run started"') && trial.reach('planning'));
}

/** The input is a named pipe, which shows when the command is reading it and when it has moved on to planning. */
async function feed(pipe, text, { child }, trial) {
  const isAlive = () => child.exitCode === null && child.signalCode === null;
  for (; isAlive(); await setTimeout(10)) {
    const fd = unless('ENXIO', () => openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK));
    if (fd === undefined) continue;
    // Whoever opens the path next starts from the first byte.
    makePipe(pipe);
    const half = Math.floor(text.length / 2);
    unless('EPIPE', () => writeSync(fd, text.slice(0, half)));
    trial.reach('upload');
    // A command that was asked to stop may be waiting for the rest.
    await Promise.race([trial.calm(), setTimeout(1500)]);
    const written = unless('EPIPE', () => writeSync(fd, text.slice(half)));
    closeSync(fd);
    // A command that is still frozen plans once it wakes.
    await trial.calm();
    if (written && isAlive()) trial.reach('planning');
  }
}

function makePipe(path) {
  execFileSync('mkfifo', [`${path}.new`]);
  renameSync(`${path}.new`, path);
}

function unless(code, work) {
  try {
    return work();
  } catch (error) {
    if (error.code !== code) throw error;
  }
}

function asNumbers(counts) {
  return Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, Number(count)]));
}
