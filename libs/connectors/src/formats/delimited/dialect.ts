import escapeRegExp from 'escape-string-regexp';
import type { Input } from '#contracts/job';
import { badInput } from '../core/bad-input';
import { commonest, firstLineOf, SAMPLE_LENGTH, SAMPLE_ROWS } from '../grid/sample';
import type { Line } from '../core/passages';
import { linesOf, type Text } from '../core/text';
import { refuseDrawnTable } from './drawn-table';
import { guessDelimiter } from './guess-delimiter';

export interface Dialect {
  delimiter: string;
  /** Empty if the file has no quoting. */
  quote: string;
  /** Whether the first line is Excel's `sep=;`. */
  declared: boolean;
  /** Whether spaces after a separator belong to it, and not to the value. */
  spaced: boolean;
}

const DECLARATION = /^sep=(.)[,;\t]*$/i;

export async function findDialect(text: Text, settings: Input): Promise<Dialect> {
  const declared = DECLARATION.exec(text.start.split(/[\r\n]/, 1)[0]!)?.[1];
  const quote = chosenQuote(text.name, settings);
  const lines = await firstLines(text, settings, Math.max(firstLineOf(settings), declared ? 2 : 1));
  if (!settings.dataLine) refuseDrawnTable(text.name, lines);
  const quotedValue = new RegExp(String.raw`(?<=(?:^|[,;\t|]) *)${quotedPattern(quote)}`, 'gm');
  // What stands between quotes says nothing about the separator.
  const outlines = lines
    .map((line) => line.text.slice(0, SAMPLE_LENGTH))
    .join('\n')
    .replace(quotedValue, '""')
    .split('\n');
  const delimiter =
    chosenDelimiter(text.name, settings) ??
    declared ??
    guessDelimiter({ name: text.name, line: lines[0]?.number ?? 1, outlines }, settings.fields.length);
  if (quote && delimiter.includes(quote)) throw badInput(text.name, 'input.quote cannot be the delimiter.');
  return { delimiter, quote, declared: declared !== undefined, spaced: isSpaced(outlines, delimiter) };
}

/** A pattern for a quoted value, closed or not. Where there is no quoting, it matches nothing. */
export function quotedPattern(quote: string): string {
  const mark = escapeRegExp(quote);
  return quote ? `${mark}[^${mark}]*(?:${mark}${mark}[^${mark}]*)*${mark}?` : '(?!)';
}

function chosenQuote(name: string, { quote = '"' }: Input): string {
  if (/^[^\s\w]?$/.test(quote)) return quote;
  throw badInput(name, `input.quote is ${JSON.stringify(quote)}. Give one mark such as "'", or "" for no quoting.`);
}

function chosenDelimiter(name: string, { delimiter }: Input): string | undefined {
  // Outside double quotes, YAML and shells leave the backslash in.
  if (delimiter === '\\t' || delimiter === 'tab') return '\t';
  if (/["\r\n\uFEFF]/.test(delimiter)) throw badInput(name, 'input.delimiter cannot be a quote or a line end.');
  return delimiter || undefined;
}

async function firstLines(text: Text, settings: Input, from: number): Promise<Line[]> {
  const { comment = '#', quote = '"', headerLine } = settings;
  const sample: Line[] = [];
  let length = 0;
  for await (const lines of linesOf(text)) {
    for (const line of lines) {
      // A line with a quote may be the end of a value that began further up, so it is never taken for a comment.
      const inQuotes = quote !== '' && line.text.includes(quote) && sample.length > 0;
      const isComment = comment && line.text.startsWith(comment) && line.number !== headerLine && !inQuotes;
      if (line.number < from || isComment || line.text.trim() === '') continue;
      sample.push(line);
      if (sample.length === SAMPLE_ROWS || (length += line.text.length) > SAMPLE_LENGTH) return sample;
    }
  }
  return sample;
}

/**
 * A space that only some values start with is part of them. It belongs to the separator when the column names have
 * it too, and so do most values. Tabs are left alone, since nobody pads them.
 */
function isSpaced(outlines: string[], delimiter: string): boolean {
  const rows = outlines.map((line) => line.split(delimiter).slice(1)).filter((values) => values.length > 0);
  const width = commonest(rows.map((values) => values.length));
  const spacedShare = (values: string[]) =>
    values.filter((value) => value.startsWith(' ')).length / values.filter((value) => value !== '').length;
  const names = rows.find((values) => values.length === width) ?? [];
  return delimiter.trim() !== '' && spacedShare(names) === 1 && spacedShare(rows.flat()) > 0.5;
}
