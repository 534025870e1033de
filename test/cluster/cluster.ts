import { setTimeout } from 'node:timers/promises';
import { connect } from '#sdk';
import { createDatabase } from '../support/postgres';
import { customers, startTarget } from '../support/target';
import { until } from '../support/until';
import { Workspace } from '../support/workspace';

/** An empty store, a service to call, and whatever servers and clients a test adds. Closing it ends them all. */
export async function startCluster(store) {
  const storeFlags = store ?? ['--database', await createDatabase()];
  const workspace = new Workspace();
  workspace.env.ROWCALL_CLUSTER_TOKEN = 'the-token-of-the-cluster-tests';
  const target = await startTarget();
  const clients = [];

  return {
    workspace,
    target,
    storeFlags,
    serve: (...flags) => {
      const defaults = [storeFlags, ['--files', '.'], ['--threads', '1']];
      return workspace.serve(...defaults.filter(([flag]) => !flags.flat().includes(flag)), ...flags);
    },
    connect({ address }) {
      clients.push(connect(address));
      return clients.at(-1);
    },
    job: (rows, settings = {}) => ({
      input: { text: customers(rows) },
      grpc: target.grpc,
      output: { file: 'out.csv' },
      ...settings,
    }),
    called: (count) => until(`${count} calls have come`, () => target.calls.length >= count),
    async [Symbol.asyncDispose]() {
      await Promise.all(clients.map((client) => client.close()));
      await workspace.close();
      target.stop();
    },
  };
}

/** Makes the target hold the calls that match, until `release`. `held` lists them. */
export function holdCalls(target, matches) {
  const held = [];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  target.before = (call) => matches(call) && held.push(call) && released;
  return { held, release };
}

export function slowCalls(target, millisecondsOf) {
  target.before = (call) => setTimeout(millisecondsOf(call));
}

export function portOf({ address }) {
  return Number(address.split(':')[1]);
}

export async function kill(process, signal = 'SIGKILL') {
  process.child.kill(signal);
  return process.ended;
}
