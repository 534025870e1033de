import type { Origin } from '#contracts/dataset';
import type { BatchLoad } from '#contracts/load';
import { statOf } from '#connectors/locations/locations';
import { InvalidError } from '#platform/errors';
import type { ServerFiles } from '../../files/server-files';
import type { Entry } from '../loading/ledger';
import { findOrigins } from './origins';

type Prospect = Pick<BatchLoad, 'reloadable' | 'message'>;

/** What a batch's loads read, and whether that could be loaded once more. */
export async function describeLoads(files: ServerFiles, entries: Entry[]): Promise<BatchLoad[]> {
  const found = await findOrigins(
    files,
    entries.flatMap(({ input }) => input?.origin ?? []),
  );
  const latest = new Map(entries.map(({ input }) => [input?.name, input]));
  const loads: BatchLoad[] = [];
  for (const { runId: run, loadedAt: loadDate, rows, input, updates } of entries) {
    const prospect = input?.origin
      ? await prospectOfFile(files, input.origin, found.get(input.origin))
      : prospectOfOther(input?.digest !== latest.get(input?.name)?.digest, updates?.rows === rows);
    loads.push({ run, loadDate, rows, file: input?.origin?.path ?? input?.name ?? '', ...prospect });
  }
  return loads;
}

async function prospectOfFile(files: ServerFiles, { path }: Origin, foundAt: string | undefined): Promise<Prospect> {
  if (foundAt) return { reloadable: 'YES', message: foundAt === path ? '' : `Its rows are now in ${foundAt}.` };
  try {
    const isThere = (await statOf(files.locate(path))) !== undefined;
    return { reloadable: 'NO', message: isThere ? 'The file has changed since.' : 'The file is gone.' };
  } catch (error) {
    if (!(error instanceof InvalidError)) throw error;
    return { reloadable: 'UNKNOWN', message: 'The file is not one that this server may read.' };
  }
}

function prospectOfOther(wasReplaced: boolean, onlyUpdates: boolean): Prospect {
  if (wasReplaced) return { reloadable: 'NO', message: 'A later load read other rows under the same name.' };
  return onlyUpdates
    ? { reloadable: 'UNSPECIFIED', message: '' }
    : { reloadable: 'UNKNOWN', message: 'No file is recorded that could be checked.' };
}
