import escapeRegExp from 'escape-string-regexp';
import type { BlockWriter } from '#rows/block-writer';
import { ByteSource, Char } from '#rows/bytes';
import type { Entry } from './grid';
import type { Passage } from '../core/passages';
import type { Dialect } from '../delimited/dialect';

/**
 * Most lines of most files are rows whose values hold nothing special. Those can be stored by copying their bytes,
 * in half the time that it takes by way of their cells. The reader takes all such lines at the front of a passage.
 */
export function plainRowReader({ delimiter, quote, spaced }: Dialect, comment: string) {
  const isUsable = !spaced && Buffer.byteLength(delimiter) === 1;
  const separator = escapeRegExp(delimiter);
  const text = String.raw`[^"\\\0-\x1f${separator}${escapeRegExp(quote)}]*`;
  const value = quote === '"' ? `(?:${text}|"${text}")` : text;
  const start = String.raw`${comment && `(?!${escapeRegExp(comment)})`}(?="?[^\s"${separator}])`;
  const patterns: RegExp[] = [];

  return (passage: Passage, width: number, into: Entry[]): void => {
    if (!isUsable) return;
    patterns[width] ??= new RegExp(String.raw`(?:${start}${value}(?:${separator}${value}){${width - 1}}\r?\n)+`, 'y');
    const first = passage.number;
    const stretch = new Stretch(passage.takeMatching(patterns[width]), first, width, delimiter);
    for (let line = first; line < passage.number; line++) into.push(new PlainRow(stretch, line));
  };
}

/** Consecutive plain lines. */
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
