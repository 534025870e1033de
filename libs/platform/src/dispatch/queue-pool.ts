import { Pool, type PoolClient } from 'pg';
import { poolOptions, type ClientOptions } from '../postgres/client';

// Few enough that a whole server works within the 20 connections that PgBouncer allows by default.
const SHARED_CONNECTIONS = 2;

/** The connections of all of a dispatcher's queues and workers. */
export class QueuePool extends Pool {
  private readonly lent = new Set<PoolClient>();

  constructor(options: ClientOptions) {
    super({ ...poolOptions(options), max: SHARED_CONNECTIONS });
    // Each queue and worker listens for the pool's errors.
    this.setMaxListeners(0);
    this.on('release', (_, client) => this.lent.delete(client));
    this.on('acquire', (client) => (this.ending ? hangUp(client) : this.lent.add(client)));
  }

  /** A worker keeps one connection for itself, on which it listens for tasks. */
  addWorker(): void {
    this.options.max++;
  }

  /** A worker that is closed while it connects never gives its connection back, so `end` alone would wait for ever. */
  close(): void {
    if (!this.ending) void this.end();
    this.lent.forEach(hangUp);
  }
}

function hangUp(client: PoolClient): void {
  client.connection.stream.destroy();
}
