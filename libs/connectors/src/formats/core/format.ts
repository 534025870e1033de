import type { Layout } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import type { Content } from './content';
import type { FormulaOptions, InputTable, TableToWrite } from './table';
import type { Text } from './text';

/** Pulls rows only as fast as bytes are taken. The same rows give the same bytes, however they are cut into blocks. */
export type Writer = (table: TableToWrite, name: string, formulas: FormulaOptions) => AsyncIterable<Uint8Array>;

export type Format = {
  name: Layout['format'];
  /** As it is shown to users. */
  title: string;
  /** Whether the file is in this format. Its content counts for more than its name. */
  recognizes(content: Content, settings: Input): boolean;
  /** Set if gzip would add nothing to it. */
  isCompressed?: true;
  /** By the ending of a file's name, with the usual one first. */
  writers: Record<string, Writer>;
} & (
  | /** For text with records on lines. It can be read while it grows. */
    { readText(text: Text, settings: Input): Promise<InputTable> }
    /** For a file that is read as a whole. */
  | { read(content: Content, settings: Input): Promise<InputTable> }
);
