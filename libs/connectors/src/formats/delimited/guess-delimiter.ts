import { badLine } from '../core/bad-input';
import { commonest } from '../grid/sample';

/** The first lines of a file, with quoted values emptied. */
interface Opening {
  name: string;
  line: number;
  outlines: string[];
}

interface Candidate {
  delimiter: string;
  /** The usual number of values in a line. */
  width: number;
  /** How many lines hold the delimiter. */
  reach: number;
  /** How many lines have the usual number of values. */
  regularity: number;
}

const DELIMITERS = [',', ';', '\t', '|'];

/** @param knownWidth the number of columns, or 0 if only the file can tell. */
export function guessDelimiter(opening: Opening, knownWidth: number): string {
  const { name, line, outlines } = opening;
  const plausible = DELIMITERS.filter((delimiter) => isPlausible(outlines, delimiter)).map((delimiter) =>
    measure(outlines, delimiter),
  );
  const fitting = plausible.filter(({ width }) => width === knownWidth);
  const [best, next] = (fitting.length > 0 || knownWidth === 1 ? fitting : plausible).sort(byEvidence);

  if (!best || best.reach < outlines.length) refuseUnusualSeparator(opening);
  if (!best) return ',';
  if (!next || byEvidence(best, next) !== 0) return best.delimiter;

  // Commas turn up in names and numbers, which the others rarely do.
  if (best.delimiter === ',' && (next.delimiter === '\t' || next.width > best.width)) return next.delimiter;
  const [one, other] = [best, next].map(({ delimiter }) => JSON.stringify(delimiter));
  throw badLine(name, line, `both ${one} and ${other} could separate the values. Set input.delimiter to one of them.`);
}

/** A character that only turns up here and there is part of the values of a single column. */
function isPlausible(outlines: string[], delimiter: string): boolean {
  const holding = outlines.map((line) => line.includes(delimiter));
  const count = holding.filter(Boolean).length;
  const inAllBelowTitles = count > 1 && holding.slice(-count).every(Boolean);
  return holding[0] || count * 2 >= holding.length || inAllBelowTitles;
}

function measure(outlines: string[], delimiter: string): Candidate {
  const widths = outlines.map((line) => line.split(delimiter).length).filter((width) => width > 1);
  const width = commonest(widths);
  return { delimiter, width, reach: widths.length, regularity: widths.filter((other) => other === width).length };
}

function byEvidence(a: Candidate, b: Candidate): number {
  return b.reach - a.reach || b.regularity - a.regularity;
}

/** Such a file would otherwise pass for one with a single column. */
function refuseUnusualSeparator({ name, line, outlines }: Opening): void {
  const splitsEvenly = (separator: RegExp) => {
    const widths = outlines.map((outline) => outline.trim().split(separator).length);
    return widths.length > 1 && widths.every((width) => width > 2 && width === widths[0]);
  };
  const oneColumn = 'If the file has one column, set input.delimiter: ",".';
  if (splitsEvenly(/\^/)) {
    const advice = outlines.some((outline) => /~\^|\^~/.test(outline))
      ? ' and quoted with "~". Set input.delimiter: "^" and input.quote: "~".'
      : '. Set input.delimiter: "^".';
    throw badLine(name, line, `the values seem to be separated by "^"${advice} ${oneColumn}`);
  }
  if (outlines[0]?.includes('  ') && splitsEvenly(/ +/)) {
    throw badLine(name, line, `columns lined up with spaces cannot be read. Save the file as CSV. ${oneColumn}`);
  }
}
