import Sqlite from 'better-sqlite3';
import { createDatabase, query } from './postgres';

/** A user's database in a SQLite file. `rows` gives each row of a query as its values joined by spaces. */
export function sqliteWarehouse(path) {
  return warehouse(path, async (text) => {
    const sqlite = new Sqlite(path);
    try {
      const statement = sqlite.prepare(text);
      return statement.reader ? statement.all() : (statement.run(), []);
    } finally {
      sqlite.close();
    }
  });
}

export async function postgresWarehouse() {
  const url = await createDatabase();
  return warehouse(url, (text) => query(url, text));
}

function warehouse(database, sql) {
  const rows = async (text) => (await sql(text)).map((row) => Object.values(row).map(String).join(' '));
  return { database, sql, rows };
}
