import type { RowCounts, Spending, Wait } from '#sdk';
import { amount } from '#job/jobs/spending';
import { duration, number, waiting } from './format';
import { harmless } from './terminal';

const PLAIN_LINE_MS = 10_000;
const RATE_WINDOW_MS = 15_000;
const BAR_WIDTH = 24;

/** A bar on a terminal, and an occasional plain line anywhere else. */
export class Progress {
  private history: { at: number; done: number }[] = [];
  private lastLine: number;
  private lastWaitLine = -Infinity;
  private drawn = false;

  constructor(
    private readonly out: Pick<NodeJS.WriteStream, 'write'> & Partial<Pick<NodeJS.WriteStream, 'isTTY' | 'columns'>>,
    private readonly now: () => number = () => performance.now(),
  ) {
    this.lastLine = now();
  }

  update(rows: RowCounts, wait?: Wait, cost?: Spending): void {
    const at = this.now();
    const done = rows.succeeded + rows.rejected;
    this.history = [
      ...this.history.filter((_, i) => at - (this.history[i + 1]?.at ?? at) < RATE_WINDOW_MS),
      { at, done },
    ];

    if (this.out.isTTY) {
      const filled = Math.floor((BAR_WIDTH * done) / Math.max(1, rows.total));
      // The reason for a wait needs the room that the bar takes.
      const bar = wait ? '' : `${'█'.repeat(filled).padEnd(BAR_WIDTH, '░')} `;
      const line = bar + this.describe(rows, wait, cost);
      this.out.write(`\r${line.slice(0, (this.out.columns || 80) - 1)}\x1b[K`);
      this.drawn = true;
    } else if (at - (wait ? this.lastWaitLine : this.lastLine) >= PLAIN_LINE_MS) {
      this.lastLine = at;
      if (wait) this.lastWaitLine = at;
      this.out.write(`${this.describe(rows, wait, cost)}\n`);
    }
  }

  /** Makes room for other output. */
  clear(): void {
    if (this.drawn) this.out.write('\r\x1b[K');
    this.drawn = false;
  }

  private describe({ total, rejected }: RowCounts, wait?: Wait, cost?: Spending): string {
    const [first, last] = [this.history[0]!, this.history.at(-1)!];
    const perMs = (last.done - first.done) / (last.at - first.at);
    const perSecond = perMs < 0.01 ? (perMs * 1000).toPrecision(2) : number(perMs * 1000);
    return [
      `${number(last.done)} of ${number(total)} rows`,
      ...(cost ? [`cost ${amount(cost.total)}`] : []),
      ...(perMs > 0 && !wait ? [`${perSecond}/s`, `${duration((total - last.done) / perMs)} left`] : []),
      ...(rejected > 0 ? [`${number(rejected)} rejected`] : []),
      ...(wait ? [harmless(waiting(wait))] : []),
    ].join(', ');
  }
}
