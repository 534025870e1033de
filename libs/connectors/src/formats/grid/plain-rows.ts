import type { BlockWriter } from '#rows/block-writer';
import { ByteSource, Char } from '#rows/bytes';
import type { Entry } from './grid';

/** Consecutive lines whose values hold nothing special, and so can be stored by copying their bytes. */
export class Stretch {
  private lines?: string[];
  private source?: ByteSource;
  /** The line that `source` is at. */
  private next: number;

  constructor(
    readonly text: string,
    private readonly first: number,
    readonly width: number,
    readonly delimiter: string,
  ) {
    this.next = first;
  }

  textOf(line: number): string {
    return (this.lines ??= this.text.split(/\r?\n/))[line - this.first]!;
  }

  /** Lines can be written only in order. */
  writeCells(line: number, block: BlockWriter): void {
    const source = (this.source ??= new ByteSource(Buffer.from(this.text)));
    const { bytes } = source;
    const separator = this.delimiter.charCodeAt(0);
    for (; this.next < line; this.next++) source.at = bytes.indexOf(Char.Newline, source.at) + 1;
    for (let cell = 0; cell < this.width; cell++) {
      const quotes = bytes[source.at] === Char.Quote ? 1 : 0;
      source.at += quotes;
      block.textUntil(source, separator);
      source.at += quotes + 1;
    }
    if (bytes[source.at - 1] !== Char.Newline) source.at++;
    this.next++;
  }
}

/** Its `text` and `cells` are made on demand, which storing it does without. */
export class PlainRow implements Entry {
  readonly kind = 'row';

  constructor(
    readonly stretch: Stretch,
    readonly line: number,
  ) {}

  get text(): string {
    return this.stretch.textOf(this.line);
  }

  get cells(): string[] {
    return this.text.replaceAll('"', '').split(this.stretch.delimiter);
  }

  writeCells(block: BlockWriter): void {
    this.stretch.writeCells(this.line, block);
  }
}
