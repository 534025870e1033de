const CALLS_PER_TURN = 4;
/** Where calls pile up, the thread has no time to spare, and fewer and larger writes save it some. */
const SHARE_OF_BACKLOG = 1 / 2;

/**
 * Lets only some calls start in each turn of the event loop. Requests leave when the turn ends, so without this
 * calls travel in convoys: each waits for all the others to be built, and the service and this thread take turns
 * at being idle.
 */
export class Stagger {
  private started = 0;
  private freeUntil = 0;
  private readonly waiting: (() => void)[] = [];

  /** @param freeMs for so long in each turn any number may start, which suits calls that may end without waiting. */
  constructor(private readonly freeMs = 0) {}

  /** Undefined if a call may start now. */
  wait(): Promise<void> | undefined {
    const isFree = this.freeMs > 0 && performance.now() < this.freeUntil;
    if (this.started >= CALLS_PER_TURN && !isFree) return new Promise((resolve) => this.waiting.push(resolve));
    if (this.started++ === 0) this.beginTurn();
    return undefined;
  }

  private beginTurn(): void {
    this.freeUntil = performance.now() + this.freeMs;
    setImmediate(() => this.nextTurn());
  }

  private nextTurn(): void {
    const starting = this.waiting.splice(0, Math.max(CALLS_PER_TURN, this.waiting.length * SHARE_OF_BACKLOG));
    this.started = starting.length;
    if (this.started > 0) this.beginTurn();
    for (const start of starting) start();
  }
}
