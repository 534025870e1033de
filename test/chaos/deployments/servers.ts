import { setTimeout } from 'node:timers/promises';
import { connect } from '#sdk';
import { startProxy } from '../../cluster/proxy';
import { Workspace } from '../../support/workspace';
import { SHORT_LIVED } from './short-lived';

const WHOLE = 'scheduler,executor,batch-processor';
/** A frozen process that had no work is never taken over from. One that had is within 5 s, or 10 s for a batch-processor. */
const LONGEST_FREEZE_MS = { [WHOLE]: 8000, 'batch-processor': 15_000 };

export const oneServer = (openStore) => Servers.start(openStore, [WHOLE]);
export const twoServers = (openStore) => Servers.start(openStore, [WHOLE, WHOLE]);
export const splitServices = (openStore) =>
  Servers.start(openStore, ['batch-processor', 'batch-processor', 'scheduler,executor']);

/** Servers that are started again whenever they end. Each run is submitted once, detached, and must finish alone. */
class Servers {
  readonly workspace = new Workspace(SHORT_LIVED);
  readonly serves = true;
  faults;
  store;
  private nodes = [];
  /** The node that the client talks to, the proxy through which it does, and the node that last took or saved work. */
  private front;
  private balancer;
  private busy;
  private client;
  private trial;
  private reportExit;
  private readonly unprovokedExit = new Promise((_, reject) => (this.reportExit = reject));

  static async start(openStore, roles) {
    const servers = new Servers();
    try {
      await servers.open(openStore, roles);
      return servers;
    } catch (error) {
      await servers[Symbol.asyncDispose]();
      throw error;
    }
  }

  run(workload, trial) {
    return Promise.race([this.submit(workload, trial), this.unprovokedExit]);
  }

  private async submit(workload, trial) {
    this.trial = trial;
    this.balancer.onRequest = (chunk) => chunk.includes(workload.input.slice(0, 40)) && trial.reach('upload');
    const { id } = await this.client.upload(Buffer.from(workload.input));
    await trial.calm();
    trial.reach('planning');
    return (await workload.start(this.client, id)).result();
  }

  async settle() {
    await Promise.all(this.nodes.map((node) => this.terminate(node)));
  }

  async [Symbol.asyncDispose]() {
    await this.client?.close();
    await this.workspace.close();
    for (const proxy of [this.balancer, ...this.nodes.map((node) => node.proxy)]) proxy?.close();
    await this.store?.close();
  }

  private async open(openStore, roles) {
    this.workspace.env.ROWCALL_CLUSTER_TOKEN = 'the-token-of-the-crash-suite';
    this.store = await openStore(this.workspace);
    for (const role of roles) this.nodes.push(await this.describe(role));
    await Promise.all(this.nodes.map((node) => this.boot(node)));
    this.front = this.busy = this.nodes.at(-1);
    this.balancer = await startProxy(this.front.proxy.port);
    this.client = connect(this.balancer.address);
    await this.client.runs().next();
    this.faults = {
      'kill -9': this.onNode((node) => this.kill(node)),
      SIGTERM: this.onNode((node) => this.terminate(node).then(() => this.boot(node))),
      SIGSTOP: this.onNode((node, trial, phase) => this.freeze(node, trial, phase)),
      'cut connections': () => this.cut(),
      ...this.store.faults,
    };
  }

  private async describe(role) {
    const node = { role, proxy: await startProxy(), flags: ['--only', role, '--threads', '1'] };
    node.flags.push('--files', this.workspace.folder, '--allow-handlers');
    if (role === 'batch-processor') return node;
    const storeFlags = await this.store.attach((sign) => {
      this.busy = node;
      this.trial?.reach(sign);
    });
    node.flags.push(...storeFlags);
    if (role !== WHOLE) node.flags.push('--batch-processor', this.nodes.map(({ proxy }) => proxy.address).join());
    return node;
  }

  private async boot(node) {
    node.server = await this.workspace.serve(node.flags);
    const { child, ended } = node.server;
    void ended.then(({ code, stderr }) => {
      const how = code ?? child.signalCode;
      // Our SIGTERM ends it with 0.
      if (how !== 0 && how !== 'SIGKILL')
        this.reportExit(new Error(`A server ended with ${how}: ${stderr.slice(-2000)}`));
    });
    node.proxy.upstream = Number(node.server.address.split(':')[1]);
  }

  /** Aims a fault at a process that has a part in the phase, and sends the client to its twin if it has one. */
  private onNode(fault) {
    return (trial, phase) => {
      const holder = phase === 'upload' || phase === 'planning' ? this.front : this.busy;
      const processors = this.nodes.filter(({ role }) => role === 'batch-processor');
      const node = trial.random.pick(
        phase === 'planning' || phase === 'processing' ? [holder, ...processors] : [holder],
      );
      const healed = fault(node, trial, phase);
      if (node === this.front && this.twinOf(node)) {
        this.front = this.twinOf(node);
        this.balancer.upstream = this.front.proxy.port;
        this.balancer.cut();
      }
      return healed;
    };
  }

  private twinOf(node) {
    return this.nodes.find((other) => other !== node && other.role === node.role);
  }

  private async kill(node) {
    node.server.child.kill('SIGKILL');
    await this.exitOf(node);
    await this.boot(node);
  }

  private async terminate(node) {
    node.server.child.kill('SIGTERM');
    const { code, stderr } = await this.exitOf(node);
    if (code !== 0) throw new Error(`A server ended with ${code} after SIGTERM: ${stderr.slice(-2000)}`);
  }

  /** Its port is free for anyone from now on, so the proxy must not lead there. */
  private async exitOf(node) {
    const ended = await node.server.ended;
    node.proxy.upstream = undefined;
    return ended;
  }

  /** It wakes at the worst moment: while its successor is at work, or once its successor's file has been read. */
  private async freeze(node, trial, phase) {
    node.server.child.kill('SIGSTOP');
    if (this.twinOf(node)) {
      const replaced = trial.next(phase === 'delivery' ? 'end' : 'claim');
      await Promise.race([replaced, setTimeout(LONGEST_FREEZE_MS[node.role], undefined, { ref: false })]);
    }
    await setTimeout(trial.random.between(100, 1500));
    node.server.child.kill('SIGCONT');
  }

  private cut() {
    this.store.cut();
    for (const proxy of [this.balancer, ...this.nodes.map((node) => node.proxy)]) proxy.cut();
  }
}
