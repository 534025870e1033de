import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { postgresPrograms, startPostgres } from './postgres';

export default async function setUp() {
  // The command keeps notes there, which must not end up in the developer's home folder.
  process.env.XDG_STATE_HOME = globalThis.stateHome = mkdtempSync(join(tmpdir(), 'rowcall-state-'));
  if (postgresPrograms()) {
    globalThis.postgres = await startPostgres();
    process.env.TEST_POSTGRES_URL = globalThis.postgres.url;
  } else if (process.env.CI) {
    throw new Error("PostgreSQL's server programs are missing, and CI skips nothing.");
  } else {
    console.warn("\nPostgreSQL's server programs (initdb) were not found. Tests that need PostgreSQL are skipped.");
  }
}
