import { createPostgresBackend, Queue as BullQueue, runMigrations, Worker } from 'bullmq';
import { Client } from 'pg';
import { messageOf, UnavailableError } from '../errors';
import type { Log } from '../log';
import { CONNECTION } from '../store/postgres-connection';
import { Dispatcher, type Perform, type Queue } from './dispatcher';
import { Reopening } from './reopening';

const SCHEMA = 'rowcall_queues';
const QUEUE_OPTIONS = { defaultJobOptions: { removeOnComplete: true, removeOnFail: true } };
const WORKER_OPTIONS = {
  // A worker that runs after its first connection has failed spins, and blocks the event loop.
  autorun: false,
  lockDuration: 6000,
  lockRenewTime: 2000,
  stalledInterval: 1000,
  // Whether a task has crashed too often is for its own table to say.
  maxStalledCount: 1_000_000,
  runRetryDelay: 1000,
};

/** Shares tasks among all the servers on one PostgreSQL database, and takes over those of a dead or frozen one. */
export class BullMqDispatcher extends Dispatcher {
  protected readonly sweepMs = 3000;

  private constructor(
    private readonly url: string,
    log: Log,
  ) {
    super(log);
  }

  static async connect(url: string, log: Log): Promise<Dispatcher> {
    const client = new Client({ ...CONNECTION, connectionString: url });
    client.on('error', (error) => log.failure('queue connection lost', messageOf(error)));
    try {
      await client.connect();
      await runMigrations(client, SCHEMA);
    } catch (error) {
      throw new UnavailableError(`Cannot open the database: ${messageOf(error)}`, { cause: error });
    } finally {
      await client.end();
    }
    return new BullMqDispatcher(url, log);
  }

  protected open(name: string, concurrency: number, perform: Perform): Queue {
    const connection = { ...CONNECTION, connectionString: this.url, schema: SCHEMA, max: 1 };
    const complain = (error: unknown): void => this.log.failure('queue error', messageOf(error), { queue: name });
    const queue = new Reopening(() =>
      new BullQueue(name, { ...QUEUE_OPTIONS, connection }, createPostgresBackend).on('error', complain),
    );
    const worker = new Reopening(() => {
      const options = { ...WORKER_OPTIONS, connection, concurrency };
      const fresh = new Worker(name, (job) => perform(job.name), options, createPostgresBackend);
      fresh.on('error', complain).on('completed', (job, outcome) => {
        if (outcome === 'again') this.dispatch(name, [job.name]);
      });
      fresh
        .waitUntilReady()
        .then(() => fresh.run())
        .catch(complain);
      return fresh;
    });

    return {
      async add(ids) {
        // Every sweep comes by here, with ids or without.
        const [ready] = await Promise.all([queue.ready(), worker.ready()]);
        if (ids.length > 0) await ready.addBulk(ids.map((id) => ({ name: id, data: {}, opts: { jobId: id } })));
      },
      waiting: async () => (await queue.ready()).getWaitingCount(),
      async close() {
        await worker.close();
        await queue.close();
      },
    };
  }
}
