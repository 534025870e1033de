import type { RowSamples } from '#contracts/folder';
import { cellText, type Cell } from './cell';

/** A row's fingerprint is a whole number below this, and all are equally likely. */
const FINGERPRINTS = 2 ** 48;

/** The rows that are all sampled. Later ones thin out, so that ten million rows have about ten thousand samples. */
const DENSE_ROWS = 1000;

/** How many rows in sequence make a stretch. */
const STRETCH_ROWS = 32;
/** One stretch in so many is sampled: at first, and beyond `LONG_FILE_ROWS`. The second is a multiple of the first. */
const STRETCH_SPACING = { short: 16, long: 256 };
const LONG_FILE_ROWS = 100_000;

/** Each end of a file is known by the sums of its outermost row, its outermost two, and so on up to this many. */
const END_ROWS = 8;
/** How far two files can overlap at their ends and be found by those. A longer overlap has sampled stretches. */
const OVERLAP_ROWS = 5000;
/** Added to those sums, so that a top is not taken for a bottom, nor either for a row. Stores keep the results. */
const [TOP, BOTTOM] = [1, 2];

/**
 * Of the text of a row's values, whatever the format of its file. Stores keep these, so it must never change.
 * It is two 32-bit hashes side by side, since a call of a library's digest for each row takes several times as long.
 */
export function fingerprintOf(cells: readonly Cell[]): number {
  let high = 0x811c9dc5;
  let low = 0x9e3779b9;
  for (let column = 0; column < cells.length; column++) {
    const text = cellText(cells[column]);
    for (let at = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at) + (column << 16);
      high = stir(high ^ unit, 0x85ebca6b);
      low = stir(low ^ unit, 0xc2b2ae35);
    }
  }
  return (stir(high, 0xc2b2ae35) >>> 0) * 2 ** 16 + (stir(low, 0x85ebca6b) >>> 16);
}

function stir(hash: number, factor: number): number {
  const product = Math.imul(hash, factor);
  return product ^ (product >>> 15);
}

/** In a file with up to this many rows, every row whose fingerprint is below this share of the range is sampled. */
function samplingRate(rows: number): number {
  return Math.min(1, DENSE_ROWS / rows);
}

/** Picks rows and stretches of rows by their fingerprints, so that two files pick the same ones wherever they lie. */
export class Sampler {
  private readonly rows = new Set<number>();
  private readonly stretches = new Set<number>();
  /** Of the latest stretch. It is a sum, so that a file in reverse order has the same stretches. */
  private sum: number;
  /** The first of the rows that are added, after the `recent` ones that came before them. */
  private readonly first: number[];
  private readonly carriedOver: number;
  /** The last of the rows that are added. */
  private readonly last: number[] = [];

  /** To go on in a file, give the number of its earlier rows and the `recent` that they left. */
  constructor(
    public count = 0,
    readonly recent: number[] = [],
  ) {
    this.sum = recent.reduce((sum, fingerprint) => (sum + fingerprint) % FINGERPRINTS, 0);
    this.first = count < OVERLAP_ROWS ? [...recent] : [];
    this.carriedOver = this.first.length;
  }

  add(fingerprint: number): void {
    if (fingerprint < samplingRate(++this.count) * FINGERPRINTS) this.rows.add(fingerprint);

    // One row over and over, such as a filler, is no sign of a copy.
    if (fingerprint === this.recent.at(-1)) return;
    if (this.count <= OVERLAP_ROWS) this.first.push(fingerprint);
    if (this.last.push(fingerprint) === 2 * OVERLAP_ROWS) this.last.splice(0, OVERLAP_ROWS);

    const dropped = this.recent.push(fingerprint) > STRETCH_ROWS ? this.recent.shift()! : 0;
    this.sum = (this.sum + fingerprint - dropped + FINGERPRINTS) % FINGERPRINTS;
    const spacing = this.count > LONG_FILE_ROWS ? STRETCH_SPACING.long : STRETCH_SPACING.short;
    if (this.recent.length === STRETCH_ROWS && this.sum % spacing === 0) this.stretches.add(this.sum);
  }

  samples(): RowSamples {
    const { first, carriedOver, last, recent, count } = this;
    return {
      rows: [...this.rows],
      stretches: [...this.stretches],
      count,
      ends: [
        ...endSums(first.slice(0, END_ROWS), TOP).slice(carriedOver),
        ...endSums(recent.slice(-END_ROWS).reverse(), BOTTOM),
      ],
      adjoiningEnds: [
        ...endSums(first, BOTTOM).slice(carriedOver),
        ...endSums(last.slice(-OVERLAP_ROWS).reverse(), TOP),
      ],
    };
  }
}

/** For each row, the sum of it and those before it, up to `END_ROWS` in all. */
function endSums(fingerprints: number[], end: number): number[] {
  let sum = end;
  return fingerprints.map(
    (fingerprint, at) => (sum = (sum + fingerprint - (fingerprints[at - END_ROWS] ?? 0) + FINGERPRINTS) % FINGERPRINTS),
  );
}

/** Whether a file starts with the last rows of another or ends with its first, as consecutive exports may. */
export function overlapsAtEnds({ adjoiningEnds }: RowSamples, shared: ReadonlySet<number>): boolean {
  return adjoiningEnds.some((end) => shared.has(end));
}

/**
 * Whether a file repeats an end or a stretch of another, nearly all of it, or it has half of its own rows from there.
 * `shared` are those of its samples that the other has too, and `earlierRows` those of its rows that came before them.
 */
export function repeats(
  samples: RowSamples,
  earlierRows: number,
  other: { rows: number; shared: ReadonlySet<number> },
): boolean {
  if (overlapsAtEnds(samples, other.shared)) return true;
  if (samples.stretches.some((stretch) => other.shared.has(stretch))) return true;
  const rate = samplingRate(Math.max(samples.count, other.rows));
  const comparable = samples.rows.filter((row) => row < rate * FINGERPRINTS);
  const found = comparable.filter((row) => other.shared.has(row)).length;
  // An estimate must not let a file through that shares just half.
  const half = rate < 1 ? 0.45 : 0.5;
  const own = comparable.length + earlierRows * rate;
  return (
    (found > 0 && found >= half * own) ||
    other.shared.size >= samples.count / 2 ||
    (found > 1 && found >= 0.9 * other.rows * rate)
  );
}
