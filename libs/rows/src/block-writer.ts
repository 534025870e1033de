import { blockCells, type EncodedRow } from './block';
import { ByteSink, Char, type ByteSource } from './bytes';
import type { Cell } from './cell';

const ESCAPED = Array.from({ length: 0x80 }, (_, code) => JSON.stringify(String.fromCharCode(code)).slice(1, -1));

/** Writes a block, for code that copies plain cells straight from another format. */
export class BlockWriter extends ByteSink {
  row(row: EncodedRow): void {
    this.text(this.at > 0 ? `\n${row}` : row);
  }

  beginRow(number: number, line: number): void {
    if (this.at > 0) this.byte(Char.Newline);
    this.byte(Char.OpenBracket);
    this.digits(number);
    this.byte(Char.Comma);
    this.digits(line);
  }

  cell(cell: Cell): void {
    if (typeof cell === 'number' && Number.isFinite(cell)) this.latin1(`,${cell}`);
    else this.text(blockCells([cell]));
  }

  beginText(): void {
    this.byte(Char.Comma);
    this.byte(Char.Quote);
  }

  /** An ASCII character of a text, which may need an escape. */
  character(code: number): void {
    this.latin1(ESCAPED[code]!);
  }

  endText(): void {
    this.byte(Char.Quote);
  }

  /** Copies the text up to `end`. If that is not plain ASCII it returns false, and the cell must be taken back. */
  plainText(source: ByteSource, end: number): boolean {
    this.beginText();
    this.copyPlain(source, end);
    this.endText();
    return source.at === end;
  }

  endRow(): void {
    this.byte(Char.CloseBracket);
  }
}
