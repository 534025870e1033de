import type { Results } from './results';

/** Under a rate limit, each call waits here until the executor lets it start. */
export class Permits {
  private readonly waiting: (() => void)[] = [];
  private readonly underWay: (() => void)[] = [];

  constructor(
    private readonly results: Pick<Results, 'wantPermit' | 'wantFurtherPermit'>,
    halt: AbortSignal,
  ) {
    halt.addEventListener('abort', () => this.grant(Infinity));
  }

  /** Also resolves when the partition halts, so look at the signal afterwards. */
  acquire(): Promise<void> {
    this.results.wantPermit();
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  /** For another request within a call. A halt lets such a call finish, so the limit holds for it even then. */
  acquireFurther(): Promise<void> {
    this.results.wantFurtherPermit();
    return new Promise((resolve) => this.underWay.push(resolve));
  }

  grant(count: number): void {
    for (const start of this.waiting.splice(0, count)) start();
  }

  grantFurther(count: number): void {
    for (const goOn of this.underWay.splice(0, count)) goOn();
  }
}
