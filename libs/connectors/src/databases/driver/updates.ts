import type { Failure } from '#rows/reject';
import type { Writer, Written } from './tables';

/** The failures of an update, in the same words for every database. */
export const UPDATE_FAILURES = {
  notFound: { code: 'NOT_FOUND', message: 'No row has this key.' },
  repeated: { code: 'CONFLICT', message: 'An earlier row has the same key.' },
  ambiguous: { code: 'CONFLICT', message: 'Several rows have this key.' },
  vetoed: { code: 'REFUSED', message: 'A trigger or a policy kept the row from being updated.' },
  changed: (column: string): Failure => ({
    code: 'CHANGED',
    message: `Column "${column}" no longer has the input's value.`,
  }),
};

/** Updates the rows that are there and inserts the others, so that the updater sees every old value. */
export class Upserter implements Writer<[update: unknown, insert: unknown]> {
  /** `toUpdate` has, for each value that the updater takes, its place among those that the inserter takes. */
  constructor(
    private readonly updater: Writer,
    private readonly inserter: Writer,
    private readonly toUpdate: number[],
  ) {}

  encode(...[values, arePlain]: Parameters<Writer['encode']>): [unknown, unknown] {
    const update = this.toUpdate.map((place) => values[place] ?? null);
    return [this.updater.encode(update, arePlain), this.inserter.encode(values, arePlain)];
  }

  async write(rows: [unknown, unknown][]): Promise<Written> {
    const refused = new Map<number, Failure>();
    const send = async (writer: Writer, side: 0 | 1, indexes: number[]): Promise<number> => {
      if (indexes.length === 0) return 0;
      const written = await writer.write(indexes.map((index) => rows[index]![side]));
      const failures = new Map(written.refused.map(({ index, ...failure }) => [index, failure]));
      for (const [at, index] of indexes.entries()) {
        const failure = failures.get(at);
        if (!failure) refused.delete(index);
        // Why the insert failed says more than that the row is still not there.
        else if (failure.code !== 'NOT_FOUND' || !refused.has(index)) refused.set(index, failure);
      }
      return written.rows;
    };
    const inOrder = (): number[] => [...refused.keys()].sort((a, b) => a - b);

    let updated = await send(this.updater, 0, [...rows.keys()]);
    const inserted = await send(
      this.inserter,
      1,
      inOrder().filter((index) => refused.get(index)!.code === 'NOT_FOUND'),
    );
    // A row that is left may repeat the key of one that has just been inserted, or refer to it.
    updated += await send(this.updater, 0, inOrder());
    return {
      rows: updated + inserted,
      updated,
      refused: inOrder().map((index) => ({ index, ...refused.get(index)! })),
    };
  }
}
