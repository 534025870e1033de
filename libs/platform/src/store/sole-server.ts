import Database from 'better-sqlite3';
import { PreconditionError } from '../errors';
import { privateFile } from './data-folder';

/**
 * Nothing arbitrates between two servers on the embedded store, so each service may run there only once.
 * The lock is the operating system's, and dies with the process. Returns the function that gives it up.
 */
export async function lockService(folder: string, service: string): Promise<() => void> {
  const lock = new Database(await privateFile(folder, `${service}.lock`), { timeout: 0 });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch {
    lock.close();
    throw new PreconditionError(`Another server already runs the ${service} on ${folder}. A cluster needs --database.`);
  }
  return () => lock.close();
}
