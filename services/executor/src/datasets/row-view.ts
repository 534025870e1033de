import type { EncodedRow, Row } from '#rows/block';

/** A dataset as users see it: every row has one cell for each field. */
export interface RowView {
  fields: string[];
  header: boolean;
  rowOf: (encoded: EncodedRow) => Row;
  /** A quicker way to what `rowOf` gives for all the rows of a block, as blocks. */
  blocksOf?: (block: Buffer) => Iterable<Buffer>;
}
