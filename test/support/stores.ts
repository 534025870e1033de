import { createDatabase } from './postgres';

export const describeWithPostgres = process.env.TEST_POSTGRES_URL ? describe : describe.skip;

/** Declares the same tests for both stores. `newStore` gives the flags for an empty store of that kind. */
export function onBothStores(declare) {
  describe('on SQLite', () => declare(async () => ['--data', 'store']));
  describeWithPostgres('on PostgreSQL', () => declare(async () => ['--database', await createDatabase()]));
}

/** The options of `startRowcall` for the store that these flags name. */
export function storeOptions([flag, value]) {
  return flag === '--database' ? { database: value } : {};
}
