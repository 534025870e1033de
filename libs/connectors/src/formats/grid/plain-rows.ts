import type { BlockWriter } from '#rows/block-writer';
import { Char, type ByteSink } from '#rows/bytes';
import { parseOwnJson } from '#rows/own-json';
import type { Line } from '../core/passages';
import type { Entry } from './grid';

/** Consecutive lines of a file, and the cells of the plain rows among them as a block holds those. */
export interface Stretch {
  bytes: Buffer;
  cells: ByteSink;
}

/** A row of text with no backslash, which is stored by copying bytes. Its `text` and `cells` are made on demand. */
export class PlainRow implements Entry {
  readonly kind = 'row';

  constructor(
    readonly stretch: Stretch,
    readonly line: number,
    readonly width: number,
    private readonly start: number,
    private readonly end: number,
    private readonly cellsStart: number,
    private readonly cellsEnd: number,
  ) {}

  get startsWithQuote(): boolean {
    return this.stretch.bytes[this.start] === Char.Quote;
  }

  get text(): string {
    return this.source.split(/\r?\n/, 1)[0]!;
  }

  get lastLine(): Line {
    const parts = this.source.split(/(\r?\n)/);
    return { number: this.line + (parts.length - 3) / 2, text: parts.at(-3)!, end: parts.at(-2)! };
  }

  get cells(): string[] {
    return parseOwnJson(
      `[${this.stretch.cells.bytes.toString('utf8', this.cellsStart + 1, this.cellsEnd)}]`,
    ) as string[];
  }

  private get source(): string {
    return this.stretch.bytes.toString('utf8', this.start, this.end);
  }

  writeCells(block: BlockWriter): void {
    block.copy(this.stretch.cells, this.cellsStart, this.cellsEnd);
  }
}
