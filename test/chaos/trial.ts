import { EventEmitter } from 'node:events';
import { setTimeout } from 'node:timers/promises';

export const PHASES = ['upload', 'planning', 'processing', 'commit', 'delivery'];

/** How many signs of a phase may pass before its fault strikes, and how many milliseconds after the last of them. */
const LEEWAY = {
  upload: { signs: 0, ms: 10 },
  planning: { signs: 0, ms: 40 },
  processing: { signs: 30, ms: 40 },
  commit: { signs: 6, ms: 0 },
  delivery: { signs: 0, ms: 0 },
};

/** Before planning no row can have been called, and by delivery every result is committed. */
const PHASES_WITH_CALLS = ['planning', 'processing', 'commit'];

/** Faults that may repeat no call. */
const HARMLESS = ['SIGTERM', 'full output disk'];

/** One run under faults. Its deployment and its workload say where the run is, and the trial strikes there. */
export class Trial {
  /** The faults so far, as `{ kind, phase, time }`. */
  readonly struck = [];
  /** The URL of the PostgreSQL database that its workload writes to, if there is one. */
  warehouse;
  private readonly signs = new EventEmitter();
  private ended = false;
  private fault;

  constructor(
    readonly name,
    readonly random,
    readonly workload,
  ) {}

  /** How many of the faults may have repeated calls. */
  get crashes() {
    return this.struck.filter(({ kind, phase }) => !HARMLESS.includes(kind) && PHASES_WITH_CALLS.includes(phase))
      .length;
  }

  /** Whether a fault is under way. A workload slows down then, so that some of it is left for the next. */
  get troubled() {
    return this.fault !== undefined;
  }

  /** Reports a sign of a phase, or a 'claim' of work. A fault that is due at once has begun when this returns. */
  reach(sign) {
    this.signs.emit(sign);
  }

  /** For a workload that cannot be watched at work: takes one sign as another, until the fault of its own phase. */
  infer(phase, sign) {
    this.signs.on(sign, () => this.reach(phase));
  }

  /** Resolves once no fault is under way. */
  async calm() {
    await this.fault?.catch(() => {});
  }

  end() {
    this.ended = true;
    this.reach('end');
  }

  /** Resolves at the next such sign, or when the run has ended. */
  next(sign) {
    return new Promise((resolve) => {
      if (this.ended) resolve();
      this.signs.once(sign, resolve).once('end', resolve);
    });
  }

  /** Strikes in the phase and waits until the fault has healed. Does nothing if the run ends first. */
  async inflict(kind, phase, strike) {
    let signsToPass = this.random.between(0, LEEWAY[phase].signs);
    const delay = this.random.between(0, LEEWAY[phase].ms);
    const begin = async () => {
      if (delay > 0) await setTimeout(delay);
      this.struck.push({ kind, phase, time: new Date().toISOString() });
      await strike(this, phase);
    };
    await new Promise((resolve) => {
      if (this.ended) return resolve();
      this.signs.once('end', resolve).on(phase, () => {
        if (signsToPass-- > 0) return;
        this.signs.removeAllListeners(phase);
        this.fault = begin();
        resolve();
      });
    });
    this.signs.removeAllListeners(phase);
    await this.fault;
    this.fault = undefined;
  }

  toString() {
    return `${this.name}, ${this.workload} (${this.struck.map(({ kind, phase }) => `${kind} in ${phase}`).join(', ') || 'no fault'})`;
  }
}
