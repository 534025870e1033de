import escapeRegExp from 'escape-string-regexp';
import type { Entry } from '../grid/grid';
import type { Passage } from '../passages';
import type { Dialect } from './dialect';

const LINE_END = /\r\n|\r|\n/;

/**
 * Most lines of most files are rows whose values hold nothing special. A stretch of those becomes JSON in one go,
 * several times faster than by way of its cells. The reader takes the stretch at the front of a passage, if any.
 */
export function plainRowReader({ delimiter, spaced }: Dialect, comment: string) {
  const separator = escapeRegExp(delimiter);
  const text = String.raw`[^"\\\0-\x1f${separator}]*`;
  const value = `(?:${text}|"${text}")`;
  const start = `${comment && `(?!${escapeRegExp(comment)})`}(?="?[^\\s"${separator}])`;
  const stretches: RegExp[] = [];

  return (passage: Passage, width: number): PlainRow[] => {
    if (spaced || delimiter.length > 1) return [];
    stretches[width] ??= new RegExp(`(?:${start}${value}(?:${separator}${value}){${width - 1}}\\r?\\n)+`, 'y');
    const line = passage.number;
    const lines = passage.takeMatching(stretches[width]);
    if (!lines) return [];
    const stretch = new Stretch(lines, line, width);
    const values = lines.replaceAll('"', '').replaceAll('\r', '').slice(0, -1).replaceAll(delimiter, '","');
    return values.split('\n').map((inner, index) => new PlainRow(stretch, line + index, inner));
  };
}

class Stretch {
  private lines?: string[];

  constructor(
    private readonly text: string,
    private readonly first: number,
    readonly width: number,
  ) {}

  line(number: number): string {
    return (this.lines ??= this.text.split(LINE_END))[number - this.first]!;
  }
}

/** Its `cells` and `text` are made on demand, which storing it does without. */
export class PlainRow implements Entry {
  readonly kind = 'row';

  /** @param values its cells as they stand between the first and the last quote of their JSON. */
  constructor(
    private readonly stretch: Stretch,
    readonly line: number,
    readonly values: string,
  ) {}

  get width(): number {
    return this.stretch.width;
  }

  get cells(): string[] {
    return this.values.split('","');
  }

  get text(): string {
    return this.stretch.line(this.line);
  }
}
