import type { OnApplicationShutdown } from '@nestjs/common';
import { MigrationExecutor, type DataSource, type EntityManager, type FindOneOptions } from 'typeorm';
import { PreconditionError } from '../errors';
import type { Schema } from './schema';

/** How long a process that is shutting down waits for a store that does not answer. */
export const SHUTDOWN_GRACE_MS = 20_000;

export type Work<T> = (db: EntityManager) => Promise<T>;

/**
 * One service's tables, in SQLite or PostgreSQL. Work must not call the store again or wait for anything else.
 * Both methods throw UnavailableError when trying again may help.
 */
export abstract class Store implements OnApplicationShutdown {
  /** Find options that keep other transactions from changing the row until this one ends. */
  abstract readonly forUpdate: Pick<FindOneOptions, 'lock'>;
  /** When it was last found to be out of reach, or 0. */
  lastOutage = 0;

  protected constructor(protected readonly source: DataSource) {}

  abstract read<T>(work: Work<T>): Promise<T>;

  /** Does the work in one transaction, which is durable once this resolves. */
  abstract write<T>(work: Work<T>): Promise<T>;

  /** Milliseconds since 1970, by the one clock that all users of the store share. */
  abstract now(): number;

  /** Returns the space of deleted rows to the file system, where the database does not do so by itself. */
  async reclaimSpace(): Promise<void> {}

  async onApplicationShutdown(): Promise<void> {
    await this.source.destroy();
  }

  /** The transaction must hold a lock that keeps other processes from migrating too. */
  protected async migrate(db: EntityManager, schema: Schema): Promise<void> {
    const migrations = new MigrationExecutor(this.source, db.queryRunner);
    migrations.transaction = 'none';
    const newer = (await migrations.getExecutedMigrations()).find(({ name }) => !(name in schema.migrations));
    if (newer) {
      throw new PreconditionError(
        `This store was written by a newer rowcall (it has ${newer.name}). Upgrade to open it.`,
      );
    }
    await migrations.executePendingMigrations();
  }
}
