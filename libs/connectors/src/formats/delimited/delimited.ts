import { Layout } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import type { Format } from '../core/format';
import { readGrid } from '../grid/read-grid';
import type { InputTable } from '../core/table';
import type { Text } from '../core/text';
import { findDialect } from './dialect';
import { entriesOf } from './entries';
import { delimitedWriter } from './write-delimited';

export const delimited: Format = {
  name: 'DELIMITED',
  title: 'delimited text',
  recognizes: () => true,
  readText: readDelimited,
  writers: { '.csv': delimitedWriter(), '.tsv': delimitedWriter('\t'), '.tab': delimitedWriter('\t') },
};

async function readDelimited(text: Text, settings: Input): Promise<InputTable> {
  const { name, gzipped, encoding } = text;
  const dialect = await findDialect(text, settings);
  const layout = Layout.create({ format: 'DELIMITED', gzipped, encoding, delimiter: dialect.delimiter });
  return readGrid({ name, layout, entries: () => entriesOf(text, dialect, settings) }, settings);
}
