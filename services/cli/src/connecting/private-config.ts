import { join } from 'node:path';
import { type Config, DEFAULT_THREADS, SERVICES, type StoreLocation } from '#platform/config';
import { newId } from '#platform/ids';
import { DEFAULT_RETENTION, retentionMs } from './store-flags';

/**
 * For services that work for one command or program alone, and on no runs but their own.
 * @param folder holds their socket, which is private because only its owner can enter that folder.
 */
export function privateConfig(store: StoreLocation, folder: string): Config {
  return {
    services: SERVICES,
    store,
    listen: `unix://${join(folder, 'socket')}`,
    owner: newId(),
    clusterToken: newId(),
    loopbackOnly: true,
    retentionMs: retentionMs(process.env.ROWCALL_RETENTION ?? DEFAULT_RETENTION),
    maxPartitions: Infinity,
    threads: DEFAULT_THREADS,
    logLevel: process.env.ROWCALL_LOG_LEVEL ?? 'error',
  };
}
