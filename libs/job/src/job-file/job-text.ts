import { readFile, stat } from 'node:fs/promises';
import { InvalidError, messageOf } from '#platform/errors';

const DATA_FILE = /\.(?:csv|tsv|jsonl|ndjson|xlsx?|parquet|gz)$/i;
const ZIP = Buffer.from('PK\x03\x04');
const MAX_MEGABYTES = 16;

const READ_FAILURES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

export const DATA_FILE_HINT =
  'A data file goes after --input, or in a job file as input.file. Put a pattern such as *.csv in quotes.';

/** Messages name `path`, and the bytes come from `realPath`. @throws InvalidError */
export async function readJobText(path: string, realPath = path): Promise<string> {
  if (DATA_FILE.test(path))
    throw new InvalidError(`${path} is not a job file, which is YAML or JSON. ${DATA_FILE_HINT}`);

  const bytes = await readBytes(path, realPath);
  if (bytes.subarray(0, ZIP.length).equals(ZIP) || (/\.mgp$/i.test(path) && bytes.includes(0))) {
    throw new InvalidError(
      `${path} is in a binary format, as Megaladata's .mgp packages are. rowcall does not read those: write the workflow as a YAML or JSON file with "nodes".`,
    );
  }
  // Windows PowerShell writes UTF-16 when output is redirected to a file.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    const line =
      bytes
        .toString()
        .split('\n')
        .findIndex((text) => text.includes('\ufffd')) + 1;
    throw new InvalidError(`${path}, line ${line}: this is not UTF-8 text. Save the job file as UTF-8.`, { cause });
  }
}

async function readBytes(path: string, realPath: string): Promise<Buffer> {
  try {
    if ((await stat(realPath)).size <= MAX_MEGABYTES * 2 ** 20) return await readFile(realPath);
  } catch (cause) {
    const reason = READ_FAILURES[(cause as NodeJS.ErrnoException).code ?? ''] ?? messageOf(cause);
    throw new InvalidError(`Cannot read the job file ${path}: ${reason}.`, { cause });
  }
  throw new InvalidError(`${path} is too large for a job file, whose limit is ${MAX_MEGABYTES} MB. ${DATA_FILE_HINT}`);
}
