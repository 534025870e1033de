import type { Edit } from '../executions/executions';
import { withStretch } from './timeline';

const NO_CALLS = { calls: 0, callSeconds: 0, slowestSeconds: 0 };

/** Times one attempt at a partition. Its figures ride along with the checkpoints, so they cost no transaction. */
export class Stopwatch {
  private from: number;
  private lap = { ...NO_CALLS };

  constructor(private readonly clock: { now(): number }) {
    this.from = clock.now();
  }

  observe(callSeconds: number[]): void {
    for (const seconds of callSeconds) {
      this.lap.calls++;
      this.lap.callSeconds += seconds;
      this.lap.slowestSeconds = Math.max(this.lap.slowestSeconds, seconds);
    }
  }

  /** Ends the lap, and extends a checkpoint's edit so that it records it. */
  recording(edit: Edit): Edit {
    const lap = { ...this.lap, from: this.from, to: this.clock.now() };
    [this.from, this.lap] = [lap.to, { ...NO_CALLS }];
    return async (execution, db) => {
      const before = execution.succeeded + execution.rejected;
      await edit(execution, db);
      // A cancelled batch takes rows back.
      const rows = Math.max(0, execution.succeeded + execution.rejected - before);
      execution.timeline = withStretch(execution.timeline, execution.try, { ...lap, rows });
    };
  }
}
