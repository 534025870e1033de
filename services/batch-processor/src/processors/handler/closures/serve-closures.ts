import type { MessagePort } from 'node:worker_threads';
import type { Handler } from '#sdk';
import { type Assignment, refuseAt, workAt } from '../../../targets/partition-port';
import type { HandlerModule } from '../loaded-handler';

/** Works, on this thread, on the partitions that a `ClosureHost` hands over. `env` holds the secrets. */
export function serveClosures(
  port: MessagePort,
  closures: ReadonlyMap<string, Handler<never>>,
  env = process.env,
): void {
  port.on('message', ({ open, port: partition }: Assignment) => {
    const handle = closures.get(open.job!.handler!.closure) as HandlerModule['handle'] | undefined;
    if (!handle) return refuseAt(partition, 'This program no longer holds the handler. Run the job again with it.');
    // A program that gives no closure does not load the code that calls one.
    const { LoadedHandler } = require('../loaded-handler') as typeof import('../loaded-handler');
    workAt(partition, (send) => new LoadedHandler({ handle }, env).start(open, send));
  });
}
