import type { Provider } from '@nestjs/common';
import { Config, type StoreLocation } from '../config';
import { PostgresStore } from './postgres-store';
import type { Schema } from './schema';
import { SqliteStore } from './sqlite-store';
import { Store } from './store';

export function openStore(location: StoreLocation, schema: Schema): Promise<Store> {
  return 'data' in location ? SqliteStore.open(location.data, schema) : PostgresStore.open(location.database, schema);
}

/** Gives a module a `Store` that knows that module's tables and no others. */
export function provideStore(schema: Schema): Provider {
  return { provide: Store, inject: [Config], useFactory: ({ store }: Config) => openStore(store, schema) };
}
