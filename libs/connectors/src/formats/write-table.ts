import { extname } from 'node:path';
import { InvalidError } from '#platform/errors';
import { gzip } from './core/compression';
import type { Writer } from './core/format';
import type { FormulaOptions, TableToWrite } from './core/table';
import { FORMATS } from './formats';

/** Endings that promise some other format, so that CSV under such a name would mislead. */
const FOREIGN_ENDING =
  /^\.(xls[mb]?|ods|numbers|json|xml|html?|ya?ml|pdf|docx?|parquet|avro|orc|arrow|feather|sql|sqlite3?|db|zip|tar|tgz|gz|bz2|xz|zst|7z)$/;

/** The bytes of a file in the format that its name's ending stands for, by default CSV. */
export function writeTable(
  name: string,
  table: TableToWrite,
  formulas: FormulaOptions = {},
): AsyncIterable<Uint8Array> {
  const { write, gzipped } = outputFormat(name);
  return gzipped ? gzip(write(table, name, formulas)) : write(table, name, formulas);
}

/** @throws InvalidError when the name's ending stands for a format that cannot be written. */
export function outputFormat(name: string): { write: Writer; gzipped: boolean } {
  const gzipped = /\.gz$/i.test(name);
  const ending = extname(gzipped ? name.slice(0, -'.gz'.length) : name).toLowerCase();
  const format = FORMATS.find(({ writers }) => ending in writers);
  if (!format && FOREIGN_ENDING.test(ending)) {
    const instead = ending === '.json' ? '.jsonl, for one JSON object on each line' : '.csv, .tsv, .jsonl or .xlsx';
    throw new InvalidError(`${name}: ${ending} files cannot be written. End the name in ${instead}.`);
  }
  if (gzipped && format && 'read' in format) {
    throw new InvalidError(`${name}: this format is compressed already. End the name in ${ending}.`);
  }
  return { write: format?.writers[ending] ?? outputFormat('default.csv').write, gzipped };
}
