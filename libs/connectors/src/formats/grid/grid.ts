import type { Layout } from '#contracts/dataset';
import type { Cell } from '#rows/cell';

/** A record, comment or blank line, before it is known where the table starts. */
export interface Entry {
  kind: 'row' | 'comment' | 'blank';
  line: number;
  /** Its first line as the file has it. In a workbook, its first cell. */
  text: string;
  /** For a comment, what it would hold as a row. */
  cells: Cell[];
  /** For a comment, that as a row it would go on in the next line. */
  unfinished?: boolean;
}

/** Cells in rows and columns, as delimited text and worksheets have them: a table, and whatever surrounds it. */
export interface Grid {
  name: string;
  /** What the format alone can tell. */
  layout: Layout;
  /** Starts from the beginning each time. */
  entries(): AsyncIterable<Entry[]>;
}
