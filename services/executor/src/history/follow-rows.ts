import { decodeRow, rowNumber, type EncodedRow, type Row } from '#rows/block';
import { cellText } from '#rows/cell';

/** A row of an earlier input, and the row that it has become, unless it is gone. */
export interface Followed {
  was: Row;
  now?: Row;
}

interface Inputs {
  earlier: AsyncIterable<EncodedRow[]>;
  /** Gives the rows that have yet to succeed. It is read up to twice. */
  later: () => AsyncIterable<EncodedRow[]>;
  /** Whether a row may now have another number. */
  mayHaveMoved: boolean;
  /** Whether both have as many rows. If not, a different row in the same place says nothing. */
  sameLength: boolean;
}

/** Finds rows again after an input was edited: unchanged in their place, else moved, else corrected in their place. */
export async function followRows(
  numbers: ReadonlySet<number>,
  { earlier, later, mayHaveMoved, sameLength }: Inputs,
): Promise<Map<number, Followed>> {
  const followed = new Map<number, Followed>();
  for await (const was of decoded(earlier, (number) => numbers.has(number))) followed.set(was.number, { was });

  const taken = new Set<number>();
  const take = (entry: Followed | undefined, now: Row): void => {
    if (!entry || entry.now || taken.has(now.number)) return;
    entry.now = now;
    taken.add(now.number);
  };

  const different: Row[] = [];
  for await (const now of decoded(later(), (number) => followed.has(number))) {
    const entry = followed.get(now.number)!;
    if (textOf(entry.was) === textOf(now)) take(entry, now);
    else different.push(now);
  }

  const displaced = new Map<string, Followed[]>();
  for (const entry of [...followed.values()].filter(({ now }) => !now)) {
    const text = textOf(entry.was);
    if (!displaced.get(text)?.push(entry)) displaced.set(text, [entry]);
  }
  if (mayHaveMoved && displaced.size > 0) {
    for await (const now of decoded(later(), (number) => !taken.has(number)))
      take(displaced.get(textOf(now))?.shift(), now);
  }

  if (sameLength) for (const now of different) take(followed.get(now.number), now);
  return followed;
}

async function* decoded(pages: AsyncIterable<EncodedRow[]>, wanted: (number: number) => boolean): AsyncGenerator<Row> {
  for await (const rows of pages) yield* rows.filter((row) => wanted(rowNumber(row))).map(decodeRow);
}

/** As text, because a file saved in another format types its cells differently. */
function textOf({ cells }: Row): string {
  return JSON.stringify(cells.map((cell) => cellText(cell)));
}
