// The entry point of the thread that runs the services inside another program.
import { parentPort, workerData } from 'node:worker_threads';
import type { Config } from '#platform/config';
import { codeOf, messageOf } from '#platform/errors';
import { startServices } from '../connecting/services';

export type Started = { address: string } | { code: unknown; message: string };
/** `close` lets calls in flight finish, and `quit` does not. */
export type Ending = 'close' | 'quit';

startServices(workerData as Config).then(
  ({ address, close }) => {
    // In a thread, process.exit ends only that thread.
    parentPort!.once('message', (ending: Ending) =>
      ending === 'close' ? void close().then(() => process.exit()) : process.exit(),
    );
    parentPort!.postMessage({ address } satisfies Started);
  },
  (error: unknown) => {
    parentPort!.postMessage({ code: codeOf(error), message: messageOf(error) } satisfies Started);
    process.exit();
  },
);
