import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MessageChannel, SHARE_ENV, Worker } from 'node:worker_threads';
import { BatchProcessorError, type Embedding, RowcallClient, Status } from '#sdk';
import type { Config } from '#platform/config';
import { messageOf } from '#platform/errors';
import { serveClosures } from '../../../batch-processor/src/processors/handler/closures/serve-closures';
import type { Ending, Started } from './services-thread';

interface Settings {
  /** Whether the services are thrown away at the end, runs and all. */
  isTemporary: boolean;
  /** The environment that holds their secrets. Default: that of this process. */
  env?: NodeJS.ProcessEnv;
}

/**
 * Starts the services on a thread of their own. A thread has its own globals and its own copy of every library, so
 * nothing that they patch reaches the program around them, and their work does not hold up its event loop.
 * @param configIn is given a private folder, which is deleted when the client is closed.
 */
export async function embed(
  configIn: (folder: string) => Config,
  { isTemporary, env }: Settings,
): Promise<RowcallClient> {
  const folder = await mkdtemp(join(tmpdir(), 'rowcall-'));
  const { port1: ours, port2: theirs } = new MessageChannel();
  const thread = new Worker(join(__dirname, 'services-thread.js'), {
    workerData: { ...configIn(folder), closures: theirs } satisfies Config,
    transferList: [theirs],
    env: env ?? SHARE_ENV,
    execArgv: [],
  });
  thread.on('error', (error) => process.emitWarning(`rowcall's services have ended: ${messageOf(error)}`));
  const ended = new Promise((resolve) => thread.once('exit', resolve)).then(() => {
    ours.close();
    return rm(folder, { recursive: true, force: true });
  });

  const [started] = (await once(thread, 'message')) as [Started];
  if (!('address' in started)) {
    await ended;
    throw new BatchProcessorError(
      typeof started.code === 'number' ? started.code : Status.UNAVAILABLE,
      started.message,
    );
  }
  const embedding: Embedding = {
    closures: new Map(),
    isTemporary,
    close() {
      thread.postMessage((isTemporary ? 'quit' : 'close') satisfies Ending);
      return ended;
    },
  };
  serveClosures(ours, embedding.closures, env);
  return new RowcallClient(started.address, { embedding, ...(isTemporary && { reconnectTimeout: 0 }) });
}

export function refuseUnknownOptions(of: string, options: object, known: string[]): void {
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown)
    throw new TypeError(
      `${of} has no option "${unknown}". It takes ${known.slice(0, -1).join(', ')} and ${known.at(-1)}.`,
    );
}
