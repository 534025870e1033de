import { decodeRow, encodeRow, type EncodedRow, type Row } from './block';
import { cellText } from './cell';

export interface Failure {
  code: string;
  message: string;
}

/** An input row that failed, and why. */
export type Reject = Row & Failure;

export function encodeReject(row: Row, { code, message }: Failure): EncodedRow {
  return encodeRow({ ...row, cells: [code, message, ...row.cells] });
}

export function decodeReject(encoded: EncodedRow): Reject {
  const row = decodeRow(encoded);
  const [code, message, ...cells] = row.cells;
  return { ...row, cells, code: cellText(code), message: cellText(message) };
}
