import { join, resolve } from 'node:path';
import type { RowcallClient } from '#sdk';
import type { Config } from '#platform/config';
import type { TestOptions } from '../../../testing';
import { privateConfig } from './connecting/private-config';
import { embed, refuseUnknownOptions } from './embedding/embed';

export async function startRowcall(options: TestOptions = {}): Promise<RowcallClient> {
  refuseUnknownOptions('startRowcall', options, ['files', 'secrets', 'database']);
  const { files = '.', secrets = {}, database } = options;
  const given = Object.entries(secrets).map(([name, value]) => [`ROWCALL_SECRET_${name}`, value] as const);
  // With no owner it is a server, which fires triggers and which other programs can reach.
  const configIn = (folder: string): Config => ({
    ...privateConfig(database ? { database } : { data: join(folder, 'data') }, folder),
    owner: '',
    listen: '127.0.0.1:0',
    files: resolve(files),
    allowHandlers: true,
    maxPartitions: 64,
  });
  return embed(configIn, { isTemporary: true, env: { ...process.env, ...Object.fromEntries(given) } });
}
