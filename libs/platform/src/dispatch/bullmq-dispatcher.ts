import { createPostgresBackend, Queue as BullQueue, runMigrations, Worker } from 'bullmq';
import { hash } from 'node:crypto';
import { messageOf } from '../errors';
import type { Log } from '../log';
import { PostgresClient } from '../postgres/client';
import { openingDatabase, storeConnection } from '../store/postgres-connection';
import { Dispatcher, type Perform, type Queue } from './dispatcher';
import { QueuePool } from './queue-pool';
import { Reopening } from './reopening';

const SCHEMA = 'rowcall_queues';
const QUEUE_OPTIONS = { defaultJobOptions: { removeOnComplete: true, removeOnFail: true } };
const WORKER_OPTIONS = {
  // A worker that runs after its first connection has failed spins, and blocks the event loop.
  autorun: false,
  // A task is taken over within the lock's duration and one interval. Its lock is renewed at least once a second.
  lockDuration: 4400,
  lockRenewTime: 1000,
  stalledInterval: 500,
  // Whether a task has crashed too often is for its own table to say.
  maxStalledCount: 1_000_000,
  runRetryDelay: 1000,
};

/** Given a pool, BullMQ has no option for the schema, and would look for its tables in its default one. */
const backend: typeof createPostgresBackend = (...args) => {
  const created = createPostgresBackend(...args);
  Object.assign(created.connection, { schema: SCHEMA });
  return created;
};

/** Shares tasks among all the servers on one PostgreSQL database, and takes over those of a dead or frozen one. */
export class BullMqDispatcher extends Dispatcher {
  protected readonly sweepMs = 3000;

  private constructor(
    private readonly pool: QueuePool,
    private readonly queuePrefix: string,
    log: Log,
  ) {
    super(log);
  }

  static async connect(url: string, log: Log): Promise<Dispatcher> {
    const storeSchema = await openingDatabase(async () => {
      const client = await new PostgresClient(storeConnection(url, 'queues')).connect();
      try {
        await runMigrations(client, SCHEMA);
        return (await client.query<{ name: string }>('SELECT current_schema() AS name')).rows[0]!.name;
      } finally {
        await client.end();
      }
    });
    // Stores in different schemas of one database must not take each other's tasks.
    const queuePrefix = storeSchema === 'public' ? '' : `${hash('sha256', storeSchema).slice(0, 8)}.`;
    const pool = new QueuePool(storeConnection(url, 'queues', { search_path: SCHEMA }));
    return new BullMqDispatcher(pool, queuePrefix, log);
  }

  override async onModuleDestroy(): Promise<void> {
    await super.onModuleDestroy();
    this.pool.close();
  }

  protected open(name: string, concurrency: number, perform: Perform): Queue {
    const connection = this.pool;
    connection.addWorker();
    const fullName = this.queuePrefix + name;
    const complain = (error: unknown): void => this.log.failure('queue error', messageOf(error), { queue: name });
    const queue = new Reopening(() =>
      new BullQueue(fullName, { ...QUEUE_OPTIONS, connection }, backend).on('error', complain),
    );
    const worker = new Reopening(() => {
      const options = { ...WORKER_OPTIONS, connection, concurrency };
      const fresh = new Worker(fullName, (job) => perform(job.name), options, backend);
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
