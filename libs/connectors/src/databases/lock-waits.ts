import type { ListLockWaitsResponse_Wait as Wait } from '#contracts/load';
import { SILENT_WAIT_MS, type OnWait } from './driver/database';

export type Waiter = Partial<Omit<Wait, 'obstacle'>>;

/** A wait is reported again for as long as it lasts, so one that has not been for this long has ended. */
const STALE_MS = 3 * SILENT_WAIT_MS;

const waits = new Set<Wait & { heardAt: number }>();

/** For work that has no run whose message could say what it is waiting for. */
export function listedWaitOf({ job = '', ebatch = 0 }: Waiter): OnWait {
  const wait = { job, ebatch, obstacle: '', heardAt: 0 };
  return async (obstacle) => {
    if (obstacle) waits.add(Object.assign(wait, { obstacle, heardAt: performance.now() }));
    else waits.delete(wait);
  };
}

/** The waits for a lock that this process is in now. */
export function lockWaits(): Wait[] {
  for (const wait of waits) if (performance.now() - wait.heardAt > STALE_MS) waits.delete(wait);
  return [...waits];
}
