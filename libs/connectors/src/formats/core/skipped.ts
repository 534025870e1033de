const WORDS = {
  title: (s: string) => `title line${s} above the header`,
  beforeData: (s: string) => `line${s} above the first row`,
  units: (s: string) => `line${s} of units or formats below the header`,
  header: (s: string) => `repeat${s} of the header`,
  comment: (s: string) => `comment line${s}`,
  blank: (s: string) => `blank line${s}`,
  column: (s: string) => `empty column${s} after the last separator`,
};

export type SkippedPart = keyof typeof WORDS;

/** Counts the parts of a file that are not rows, so that none is left out unmentioned. */
export class Skipped {
  private readonly counts = new Map<SkippedPart, number>();

  add(part: SkippedPart, count = 1): void {
    if (count > 0) this.counts.set(part, (this.counts.get(part) ?? 0) + count);
  }

  inWords(): string[] {
    return [...this.counts].map(([part, count]) => `${count} ${WORDS[part](count === 1 ? '' : 's')}`);
  }
}
