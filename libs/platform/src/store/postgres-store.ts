import { Status } from 'nice-grpc-common';
import { DataSource } from 'typeorm';
import type { PostgresDriver } from 'typeorm/driver/postgres/PostgresDriver';
import { messageOf, Refusal, UnavailableError } from '../errors';
import { isDiskFull, isPassing, isReadOnly } from '../library-errors';
import { poolOptions } from '../postgres/client';
import { every } from '../timing';
import { openingDatabase, storeConnection } from './postgres-connection';
import { schemaOptions, type Schema } from './schema';
import { hangUpOnSilence } from './silence';
import { Store, type Work } from './store';

export class PostgresStore extends Store {
  readonly forUpdate = { lock: { mode: 'pessimistic_write' } } as const;
  private clockOffset = 0;
  private stopClock?: () => Promise<void>;
  private silenceWatch?: Disposable;

  static async open(url: string, schema: Schema): Promise<Store> {
    const source = await openingDatabase(() =>
      new DataSource({
        ...schemaOptions(schema),
        type: 'postgres',
        installExtensions: false,
        poolSize: 4,
        extra: poolOptions(storeConnection(url, schema.name)),
      }).initialize(),
    );
    const store = new PostgresStore(source);
    store.silenceWatch = hangUpOnSilence((source.driver as PostgresDriver).master, url);
    await store.write(async (db) => {
      await db.query(`SELECT pg_advisory_xact_lock(hashtext('rowcall migrations'))`);
      await store.migrate(db, schema);
    });
    await store.setClock();
    // Until the database answers again, the last offset will do.
    store.stopClock = every(
      60_000,
      () => store.setClock(),
      () => {},
    );
    return store;
  }

  async read<T>(work: Work<T>): Promise<T> {
    try {
      return await work(this.source.manager);
    } catch (error) {
      const message = messageOf(error);
      if (isDiskFull(error)) throw new Refusal(Status.RESOURCE_EXHAUSTED, `The store cannot be written: ${message}`);
      // During a failover, the address may lead to a standby for a while.
      if (!isPassing(error) && !isReadOnly(error)) throw error;
      this.lastOutage = this.now();
      throw new UnavailableError(`The database is out of reach: ${message}`, { cause: error });
    }
  }

  write<T>(work: Work<T>): Promise<T> {
    return this.read((db) => db.transaction(work));
  }

  now(): number {
    return Date.now() + this.clockOffset;
  }

  override async onApplicationShutdown(): Promise<void> {
    await this.stopClock?.();
    await super.onApplicationShutdown();
    this.silenceWatch?.[Symbol.dispose]();
  }

  private setClock(): Promise<void> {
    return this.read(async (db) => {
      const asked = Date.now();
      const [{ now }] = await db.query<[{ now: Date }]>('SELECT clock_timestamp() AS now');
      const answered = Date.now();
      // The database read its clock at some moment in between. Move ours only as far as that proves necessary.
      this.clockOffset = Math.min(Math.max(this.clockOffset, +now - answered), +now - asked);
    });
  }
}
