import { BlockWriter } from '#rows/block-writer';
import { Char } from '#rows/bytes';
import type { Passage } from '../core/passages';
import { PlainRow, type Stretch } from '../grid/plain-rows';
import type { Dialect } from './dialect';

/**
 * Most records of most files are rows that are quoted by the book. Those can be stored by copying their bytes, several
 * times faster than by way of their cells. This takes such rows from one passage, and leaves any other record alone.
 */
export class PlainRowReader {
  private readonly cells: BlockWriter;
  private readonly stretch: Stretch;
  private readonly isUsable: boolean;
  private readonly hasQuotes: boolean;
  private readonly separator: number;
  private readonly commentStart: number | undefined;

  constructor(
    private readonly passage: Passage,
    { delimiter, quote, spaced }: Dialect,
    comment: string,
  ) {
    this.cells = new BlockWriter(2 * passage.bytes.length);
    this.stretch = { bytes: passage.bytes, cells: this.cells };
    this.hasQuotes = quote === '"';
    this.isUsable = !spaced && Buffer.byteLength(delimiter) === 1 && (this.hasQuotes || quote === '');
    this.separator = delimiter.charCodeAt(0);
    this.commentStart = Buffer.from(comment)[0];
  }

  /** The next record, if it is a plain row of this many cells. */
  take(width: number): PlainRow | undefined {
    const { passage, cells } = this;
    const { at, number } = passage;
    const written = cells.at;
    if (this.isUsable && this.startsRow() && this.copyCells(width)) {
      passage.number++;
      return new PlainRow(this.stretch, number, width, at, passage.at, written, cells.at);
    }
    [passage.at, passage.number, cells.at] = [at, number, written];
    return undefined;
  }

  /** Whether the start of the line shows that it is neither blank nor a comment. */
  private startsRow(): boolean {
    const { bytes, at } = this.passage;
    const start = bytes[at] === Char.Quote ? at + 1 : at;
    if (start >= bytes.length || bytes[at] === this.commentStart) return false;
    const initial = bytes[start]!;
    if (initial >= 0x80) return /^\S/.test(bytes.toString('utf8', start, start + 4));
    return initial > Char.Space && initial !== Char.Quote && initial !== this.separator;
  }

  private copyCells(width: number): boolean {
    const { passage, cells, separator } = this;
    for (let cell = 0; cell < width; cell++) {
      if (cell > 0 && !passage.skip(separator)) return false;
      cells.beginText();
      if (!this.hasQuotes || !passage.skip(Char.Quote)) cells.copyUnescaped(passage, separator);
      else if (!this.copyQuoted()) return false;
      cells.endText();
    }
    passage.skip(Char.Return);
    return passage.skip(Char.Newline);
  }

  private copyQuoted(): boolean {
    const { passage, cells } = this;
    for (;;) {
      cells.copyUnescaped(passage, Char.Quote);
      if (passage.skip(Char.Quote)) {
        if (!passage.skip(Char.Quote)) return true;
        cells.character(Char.Quote);
      } else {
        if (passage.skip(Char.Return)) cells.character(Char.Return);
        if (!passage.skip(Char.Newline)) return false;
        cells.character(Char.Newline);
        passage.number++;
      }
    }
  }
}
