/** Under a rate limit, each call waits here until the executor lets it start. */
export class Permits {
  private readonly waiting: (() => void)[] = [];

  constructor(
    private readonly ask: () => void,
    halt: AbortSignal,
  ) {
    halt.addEventListener('abort', () => this.grant(Infinity));
  }

  /** Also resolves when the partition halts, so look at the signal afterwards. */
  acquire(): Promise<void> {
    this.ask();
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  grant(count: number): void {
    for (const start of this.waiting.splice(0, count)) start();
  }
}
