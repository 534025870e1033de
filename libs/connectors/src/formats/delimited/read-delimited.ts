import { Layout } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import { readGrid } from '../grid/read-grid';
import type { InputTable } from '../core/table';
import type { Text } from '../core/text';
import { findDialect } from './dialect';
import { entriesOf } from './entries';

export async function readDelimited(text: Text, settings: Input): Promise<InputTable> {
  const { name, gzipped, encoding } = text;
  const dialect = await findDialect(text, settings);
  const layout = Layout.create({ format: 'DELIMITED', gzipped, encoding, delimiter: dialect.delimiter });
  return readGrid({ name, layout, entries: () => entriesOf(text, dialect, settings) }, settings);
}
