import { Wakeup } from '../waiting';
import { Dispatcher, type Perform, type Queue } from './dispatcher';

/** Runs tasks in this process, first come first served. */
export class PoolDispatcher extends Dispatcher {
  protected readonly sweepMs = 1000;

  protected open(_name: string, concurrency: number, perform: Perform): Queue {
    const waiting = new Set<string>();
    const active = new Set<string>();
    const finished = new Wakeup();
    let closed = false;

    function fill(): void {
      for (const id of waiting) {
        if (closed || active.size >= concurrency) return;
        waiting.delete(id);
        active.add(id);
        void perform(id).then((outcome) => {
          active.delete(id);
          if (outcome === 'again') waiting.add(id);
          finished.wake();
          fill();
        });
      }
    }

    return {
      async add(ids) {
        for (const id of ids) if (!active.has(id)) waiting.add(id);
        fill();
      },
      waiting: async () => waiting.size,
      close() {
        closed = true;
        return finished.until(() => active.size === 0);
      },
    };
  }
}
