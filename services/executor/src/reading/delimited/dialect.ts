import type { Input } from '#contracts/job';
import { badInput } from '../bad-input';
import { commonest, firstLineOf, SAMPLE_LENGTH, SAMPLE_ROWS } from '../grid/sample';
import type { Line } from '../passages';
import { linesOf, type Text } from '../text';
import { guessDelimiter } from './guess-delimiter';

export interface Dialect {
  delimiter: string;
  /** Whether the first line is Excel's `sep=;`. */
  declared: boolean;
  /** Whether spaces after a separator belong to it, and not to the value. */
  spaced: boolean;
}

const DECLARATION = /^sep=(.)[,;\t]*$/i;
const QUOTED_VALUE = /(?<=(?:^|[,;\t|]) *)"[^"]*(?:""[^"]*)*"?/gm;

export async function findDialect(text: Text, settings: Input): Promise<Dialect> {
  const declared = DECLARATION.exec(text.start.split(/[\r\n]/, 1)[0]!)?.[1];
  const lines = await firstLines(text, settings, Math.max(firstLineOf(settings), declared ? 2 : 1));
  // What stands between quotes says nothing about the separator.
  const outlines = lines
    .map((line) => line.text.slice(0, SAMPLE_LENGTH))
    .join('\n')
    .replace(QUOTED_VALUE, '""')
    .split('\n');
  const delimiter =
    chosenDelimiter(text.name, settings) ??
    declared ??
    guessDelimiter({ name: text.name, line: lines[0]?.number ?? 1, outlines }, settings.fields.length);
  return { delimiter, declared: declared !== undefined, spaced: isSpaced(outlines, delimiter) };
}

function chosenDelimiter(name: string, { delimiter }: Input): string | undefined {
  // Outside double quotes, YAML and shells leave the backslash in.
  if (delimiter === '\\t' || delimiter === 'tab') return '\t';
  if (/["\r\n\uFEFF]/.test(delimiter)) throw badInput(name, 'input.delimiter cannot be a quote or a line end.');
  return delimiter || undefined;
}

async function firstLines(text: Text, { comment = '#', headerLine }: Input, from: number): Promise<Line[]> {
  const sample: Line[] = [];
  let length = 0;
  for await (const lines of linesOf(text)) {
    for (const line of lines) {
      // A line with a quote may be the end of a value that began further up, so it is never taken for a comment.
      const inQuotes = line.text.includes('"') && sample.length > 0;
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
