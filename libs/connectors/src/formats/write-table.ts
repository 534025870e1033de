import { extname } from 'node:path';
import { InvalidError } from '#platform/errors';
import { gzip } from './core/compression';
import type { Writer } from './core/format';
import type { FormulaOptions, TableToWrite } from './core/table';
import { FORMATS } from './formats';

/** Endings that promise some other format, so that CSV under such a name would mislead. */
const FOREIGN_ENDING =
  /^\.(xls[mb]?|ods|numbers|xml|html?|ya?ml|pdf|docx?|avro|orc|arrow|feather|sql|sqlite3?|db|zip|tar|tgz|gz|bz2|xz|zst|7z)$/;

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
export function outputFormat(name: string): { write: Writer; gzipped: boolean; isCompressed?: true } {
  const gzipped = /\.gz$/i.test(name);
  const ending = extname(gzipped ? name.slice(0, -'.gz'.length) : name).toLowerCase();
  const format = FORMATS.find(({ writers }) => ending in writers);
  if (!format && FOREIGN_ENDING.test(ending)) {
    const instead = FORMATS.map(({ writers }) => Object.keys(writers)[0])
      .toReversed()
      .join(', ');
    throw new InvalidError(`${name}: ${ending} files cannot be written. End the name in one of ${instead}.`);
  }
  if (gzipped && format?.isCompressed) {
    throw new InvalidError(`${name}: this format is compressed already. End the name in ${ending}.`);
  }
  return {
    write: format?.writers[ending] ?? outputFormat('default.csv').write,
    gzipped,
    isCompressed: format?.isCompressed,
  };
}
