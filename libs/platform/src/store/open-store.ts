import type { Provider } from '@nestjs/common';
import { Config, type StoreLocation } from '../config';
import type { Schema } from './schema';
import { SqliteStore } from './sqlite-store';
import { Store } from './store';

export function openStore(location: StoreLocation, schema: Schema): Promise<Store> {
  if ('data' in location) return SqliteStore.open(location.data, schema);
  // Loading pg takes a twentieth of a second, which a command on SQLite is spared.
  const { PostgresStore } = require('./postgres-store') as typeof import('./postgres-store');
  return PostgresStore.open(location.database, schema);
}

/** Gives a module a `Store` that knows that module's tables and no others. */
export function provideStore(schema: Schema): Provider {
  return { provide: Store, inject: [Config], useFactory: ({ store }: Config) => openStore(store, schema) };
}
