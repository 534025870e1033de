import { resolve } from 'node:path';
import type { RowcallClient } from '#sdk';
import type { EmbeddedOptions } from '../../../embedded';
import { privateConfig } from './connecting/private-config';
import { DEFAULT_DATA } from './connecting/store-flags';
import { embed, refuseUnknownOptions } from './embedding/embed';

export async function openRowcall(options: EmbeddedOptions = {}): Promise<RowcallClient> {
  refuseUnknownOptions('openRowcall', options, ['data', 'database']);
  const { data, database } = options;
  if (database !== undefined && (data !== undefined || !/^postgres(ql)?:\/\//.test(database))) {
    throw new TypeError(
      'openRowcall takes either data, a folder, or database, a URL such as postgres://user@host/name.',
    );
  }
  const store = database ? { database } : { data: resolve(data ?? DEFAULT_DATA) };
  return embed((folder) => privateConfig(store, folder), { isTemporary: false });
}
