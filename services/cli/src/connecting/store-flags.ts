import type { Command } from 'commander';
import { resolve } from 'node:path';
import type { StoreLocation } from '#platform/config';
import { InvalidError } from '#platform/errors';
import { setting } from '../flags';
import { parseDuration } from '#platform/durations';

export const DEFAULT_DATA = '.rowcall';

export function addStoreFlags(command: Command): Command {
  return command
    .addOption(setting('--data <dir>', 'the folder of the embedded store').default(DEFAULT_DATA))
    .addOption(setting('--database <url>', 'use PostgreSQL as the store'));
}

export function storeLocation(command: Command, choice: 'data' | 'database'): StoreLocation {
  const { data, database } = command.opts<{ data: string; database: string }>();
  if (choice === 'data') return { data: resolve(data) };
  if (/^postgres(ql)?:\/\//.test(database)) return { database };
  throw new InvalidError('--database must be a URL such as postgres://user:password@host/name.');
}

export const DEFAULT_RETENTION = '30d';

export function retentionMs(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined || ms <= 0) throw new InvalidError(`The retention is "${text}". Write it like 30d or 12h.`);
  return ms;
}
