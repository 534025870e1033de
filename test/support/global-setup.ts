import { postgresPrograms, startPostgres } from './postgres';

export default async function setUp() {
  if (postgresPrograms()) {
    globalThis.postgres = await startPostgres();
    process.env.TEST_POSTGRES_URL = globalThis.postgres.url;
  } else if (process.env.CI) {
    throw new Error("PostgreSQL's server programs are missing, and CI skips nothing.");
  } else {
    console.warn("\nPostgreSQL's server programs (initdb) were not found. Tests that need PostgreSQL are skipped.");
  }
}
