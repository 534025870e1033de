import { extname } from 'node:path';
import { InvalidError } from '#platform/errors';

/** Endings that promise some other format, so that CSV under such a name would mislead. */
const FOREIGN_ENDING =
  /^\.(xls[mb]?|ods|numbers|json|xml|html?|ya?ml|pdf|docx?|parquet|avro|orc|arrow|feather|sql|sqlite3?|db|zip|tar|tgz|gz|bz2|xz|zst|7z)$/;

/** @throws InvalidError when the name's ending stands for a format that cannot be written. */
export function outputFormat(name: string): { ending: string; gzipped: boolean } {
  const gzipped = /\.gz$/i.test(name);
  const ending = extname(gzipped ? name.slice(0, -'.gz'.length) : name).toLowerCase();
  if (FOREIGN_ENDING.test(ending)) {
    const instead = ending === '.json' ? '.jsonl, for one JSON object on each line' : '.csv, .tsv, .jsonl or .xlsx';
    throw new InvalidError(`${name}: ${ending} files cannot be written. End the name in ${instead}.`);
  }
  if (gzipped && ending === '.xlsx') {
    throw new InvalidError(`${name}: a workbook is compressed already. End the name in .xlsx.`);
  }
  return { ending, gzipped };
}
