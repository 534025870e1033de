import escapeRegExp from 'escape-string-regexp';
import type { Passage } from '../core/passages';
import type { Entry } from '../grid/grid';
import { PlainRow, Stretch } from '../grid/plain-rows';
import type { Dialect } from './dialect';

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
