import type { EncodedRow, Row } from '#rows/block';

/** A dataset as users see it: every row has one cell for each field. */
export interface RowView {
  fields: string[];
  header: boolean;
  rowOf: (encoded: EncodedRow) => Row;
  /** A quicker way to the encoding of what `rowOf` gives. */
  encodedOf?: (encoded: EncodedRow) => EncodedRow;
}
