import escapeRegExp from 'escape-string-regexp';
import { Parser, type ParseResult } from 'papaparse';
import { MAX_COLUMNS } from '#rows/column-limit';
import { quotedPattern, type Dialect } from './dialect';

export interface SplitLine {
  cells: string[];
  /** `open` ends inside a quoted value, and `malformed` has text after a closing quote. */
  state: 'whole' | 'open' | 'malformed';
}

export function lineSplitter({ delimiter, quote, spaced }: Dialect): (line: string) => SplitLine {
  // One value past the limit is enough to refuse the line.
  const splitPlainly = (line: string) => line.split(delimiter, MAX_COLUMNS + 1);
  const parser = new Parser({ delimiter, newline: '\n', quoteChar: quote });
  const parse = (line: string) => parser.parse(`${line}\n`, 0, true) as ParseResult<string[]>;
  // Quoted values are matched along with the spaces, so that the spaces inside them are passed over.
  const separator = escapeRegExp(delimiter);
  const padding = new RegExp(`(?:^|(?<=${separator}) *)(${quotedPattern(quote)})?`, 'g');

  return (padded) => {
    const line = spaced ? padded.replace(padding, '$1') : padded;
    if (!quote || !line.includes(quote)) return { cells: splitPlainly(line), state: 'whole' };
    const { data, errors } = parse(line);
    if (errors.length > 0) return { cells: splitPlainly(line), state: 'malformed' };
    return data[0] ? { cells: data[0], state: 'whole' } : { cells: parse(line + quote).data[0]!, state: 'open' };
  };
}
