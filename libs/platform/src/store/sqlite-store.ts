import { Mutex } from 'async-mutex';
import type { Database } from 'better-sqlite3';
import { Status } from 'nice-grpc-common';
import { DataSource } from 'typeorm';
import { codeOf, Refusal, UnavailableError } from '../errors';
import { isDiskFull, isLocked } from '../library-errors';
import { pause } from '../timing';
import { privateFile } from './data-folder';
import { schemaOptions, type Schema } from './schema';
import { Store, type Work } from './store';

const BUSY_PATIENCE_MS = 30_000;
const PAGES_PER_SLICE = 500;
// Most of a store is large blocks of rows, which large pages take in fewer writes.
const PRAGMAS = ['page_size = 16384', 'auto_vacuum = INCREMENTAL', 'journal_mode = WAL', 'synchronous = FULL'];

export class SqliteStore extends Store {
  // A write transaction already excludes every other.
  readonly forUpdate = {};
  // TypeORM has a single connection, on which any other query would join an open transaction.
  private readonly turn = new Mutex();

  static async open(folder: string, schema: Schema): Promise<Store> {
    const source = new DataSource({
      ...schemaOptions(schema),
      type: 'better-sqlite3',
      database: await privateFile(folder, `${schema.name}.db`),
      // SQLite's own wait for a lock would block the event loop.
      timeout: 0,
      // SQLite's own lower() knows only ASCII, where PostgreSQL's knows every letter.
      prepareDatabase(database: Database) {
        database.function('lower', { deterministic: true }, (text) =>
          typeof text === 'string' ? text.toLowerCase() : text,
        );
      },
    });
    const store = new SqliteStore(await source.initialize());
    await store.read(async () => {
      for (const pragma of PRAGMAS) {
        store.connection.pragma(pragma);
      }
    });
    await store.write((db) => store.migrate(db, schema));
    return store;
  }

  private get connection(): Database {
    return (this.source.driver as unknown as { databaseConnection: Database }).databaseConnection;
  }

  async read<T>(work: Work<T>): Promise<T> {
    const deadline = Date.now() + BUSY_PATIENCE_MS;
    for (;;) {
      try {
        return await this.turn.runExclusive(() => work(this.source.createQueryRunner().manager));
      } catch (error) {
        if (isDiskFull(error)) {
          const code = String(codeOf(error));
          throw new Refusal(Status.RESOURCE_EXHAUSTED, `The store cannot be written (${code}). Is its disk full?`);
        }
        if (!isLocked(error)) throw error;
        if (Date.now() > deadline) throw new UnavailableError('Another process is keeping the store locked.');
        await pause(1 + Math.random() * 10);
      }
    }
  }

  write<T>(work: Work<T>): Promise<T> {
    return this.read(async (db) => {
      // A transaction that reads before it has the write lock cannot wait for that lock.
      this.connection.exec('BEGIN IMMEDIATE');
      try {
        const result = await work(db);
        this.connection.exec('COMMIT');
        return result;
      } finally {
        if (this.connection.inTransaction) this.connection.exec('ROLLBACK');
      }
    });
  }

  now(): number {
    return Date.now();
  }

  override async reclaimSpace(): Promise<void> {
    while (await this.read(async () => this.connection.pragma('freelist_count', { simple: true }))) {
      await this.read(async () => this.connection.pragma(`incremental_vacuum(${PAGES_PER_SLICE})`));
      await pause(1);
    }
    await this.read(async () => this.connection.pragma('wal_checkpoint(TRUNCATE)'));
  }
}
