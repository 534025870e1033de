import { isMainThread, Worker, workerData } from 'node:worker_threads';
import { BLOCKED_SIGNAL } from './messages';

const TICK_MS = 250;
/** A busy machine can hold a process up for this long. */
const LEAST_MS = 2000;
/** How long the main thread has to answer an interrupt. */
const GRACE_TICKS = 8;
const ON_STUCK = 'rowcall.onStuck';

/** The places in the memory that the two threads share. */
const [SILENT_TICKS, ALLOWED_TICKS, IS_EXCUSED] = [0, 1, 2];

/**
 * A thread that notices when the main thread has been busy with one thing for too long. It then has the inspector
 * interrupt whatever JavaScript is running, so that `onStuck` can still report the finished rows and the guilty line.
 * After that it ends the process.
 */
export class Watchdog {
  private readonly shared = new Int32Array(new SharedArrayBuffer(3 * Int32Array.BYTES_PER_ELEMENT));

  constructor(allowedMs: number, onStuck: () => void) {
    this.allow(allowedMs);
    Object.defineProperty(globalThis, Symbol.for(ON_STUCK), { value: onStuck });
    setInterval(() => this.beat(), TICK_MS).unref();
    new Worker(__filename, { workerData: { shared: this.shared, parent: process.ppid } }).unref();
  }

  allow(ms: number): void {
    this.beat();
    Atomics.store(this.shared, ALLOWED_TICKS, Math.ceil(Math.max(ms, LEAST_MS) / TICK_MS));
  }

  beat(): void {
    Atomics.store(this.shared, SILENT_TICKS, 0);
  }

  /** For work that blocks through no fault of the handler's. */
  excuse(work: () => void): void {
    Atomics.store(this.shared, IS_EXCUSED, 1);
    work();
    Atomics.store(this.shared, IS_EXCUSED, 0);
  }
}

/** It counts ticks and not time, so a process that was suspended is not taken for stuck. */
function watch({ shared, parent }: { shared: Int32Array; parent: number }): void {
  setInterval(() => {
    if (process.ppid !== parent) die();
    if (Atomics.load(shared, IS_EXCUSED)) return;
    const overdue = Atomics.add(shared, SILENT_TICKS, 1) - Atomics.load(shared, ALLOWED_TICKS);
    if (overdue === 1) interrupt();
    if (overdue > GRACE_TICKS) process.kill(-process.pid, BLOCKED_SIGNAL);
  }, TICK_MS);
}

function interrupt(): void {
  const { Session } = require('node:inspector') as typeof import('node:inspector');
  const session = new Session();
  session.connectToMainThread();
  session.post('Runtime.evaluate', { expression: `globalThis[Symbol.for('${ON_STUCK}')]()` }, die);
}

/** Ends this process and the programs that the handler has started. */
export function die(): void {
  process.kill(-process.pid, 'SIGKILL');
}

if (!isMainThread) watch(workerData as Parameters<typeof watch>[0]);
