import { watch } from 'node:fs';
import { join } from 'node:path';
import { startProxy } from '../cluster/proxy';
import { postgresWarehouse, sqliteWarehouse } from '../support/warehouse';

/**
 * A table with no key, so that a row loaded twice would show. It refuses the given ids, and reports 'delivery' to the
 * trial while rows are on their way in.
 */
export async function openTable(folder, trial, refused = []) {
  const { db, database, close } = await openDatabase(folder, trial, () => trial.reach('delivery'));
  await db.sql(`CREATE TABLE scores (id integer CHECK (id NOT IN (${[0, ...refused].join()})), ebatch bigint)`);

  return {
    output: { database, table: 'scores', fields: ['id'] },
    /** It has each of these ids once, all in one batch that counts them. */
    async verify(ids) {
      const [batch] = await db.rows('SELECT ebatch FROM rowcall_batches');
      expect(await db.rows('SELECT id, ebatch FROM scores ORDER BY id')).toEqual(ids.map((id) => `${id} ${batch}`));
      expect(await db.rows('SELECT row_count FROM rowcall_batches')).toEqual([String(ids.length)]);
    },
    close,
  };
}

/** An empty database. `onWrite` is called while rows are on their way in through `database`, its address. */
export async function openDatabase(folder, trial, onWrite) {
  const inPostgres = process.env.TEST_POSTGRES_URL && trial.random.fork('engine').between(1, 3) > 1;
  const db = inPostgres ? await postgresWarehouse() : sqliteWarehouse(join(folder, 'warehouse.db'));
  if (inPostgres) trial.warehouse = db.database;
  return { db, ...(inPostgres ? await behindProxy(db.database, onWrite) : watchJournal(db.database, folder, onWrite)) };
}

async function behindProxy(database, onLoad) {
  const url = new URL(database);
  const proxy = await startProxy(Number(url.port));
  url.port = String(proxy.port);
  proxy.onRequest = (chunk) => /\bCOPY\b|INSERT INTO rowcall_loads|DELETE FROM rowcall_undo/.test(chunk) && onLoad();
  return { database: url.href, close: proxy.close };
}

function watchJournal(database, folder, onLoad) {
  const watcher = watch(folder, (_, name) => name === 'warehouse.db-journal' && onLoad());
  return { database, close: () => watcher.close() };
}
