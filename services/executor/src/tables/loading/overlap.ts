import { hash } from 'node:crypto';
import type { Database } from '#connectors/databases/driver/database';
import { decodeRow, rowNumber, type EncodedRow } from '#rows/block';
import { RowSet } from '../../datasets/row-set';
import { ebatchColumn } from './ebatch';
import { readNote, writeNote } from './ledger';
import { areScripted, updatesRows, type Load } from './load';
import { unlessUnfit } from './row-converter';
import type { Feed, TableWriting } from './table-writing';

const PLACE = 'rowcall_place';

/** What all the loads of one input by scripts have put into one set of tables. */
interface Note {
  /** Empty while batches have been off. */
  ebatches: number[];
  /** A `RowSet` of source rows, as `sourceOf` numbers them. */
  delivered: string;
}

/**
 * With another variable, such as the time of a schedule, a script may make of the same input some rows that it has
 * loaded before and some that are new. The former are found by their values, and are not loaded again. The
 * script may also be that of an earlier node.
 */
export class Overlap {
  private hasFound = false;

  private constructor(
    private readonly db: Database,
    private readonly load: Load,
    private readonly key: string,
    private readonly note: Note,
  ) {}

  /** Waits for any script's load of the same input. Undefined for a load that may repeat rows. */
  static async of(db: Database, load: Load, feeds: Feed[]): Promise<Overlap | undefined> {
    if (!load.content || !(areScripted(load) || load.sourceDigest)) return undefined;
    const tables = feeds.map(({ placement }) => placement.schema.name).sort();
    const key = `input ${hash('sha256', JSON.stringify([load.sourceDigest ?? load.input?.digest, tables]))}`;
    await db.lock(key);
    return new Overlap(db, load, key, (await readNote<Note>(db, key)) ?? { ebatches: [], delivered: '' });
  }

  /** Sets each feed's `present`. `delivered` are the rows of the feeds `loaded` that the load accounts for already. */
  async markPresent(feeds: Feed[], delivered: RowSet, loaded: Feed[]): Promise<void> {
    const suspects = RowSet.parse(this.note.delivered);
    if (!this.load.sourceDigest) for (const row of delivered) suspects.delete(row);
    else if (!delivered.isEmpty) {
      for (const { placement } of loaded) {
        for await (const page of placement.destination.rows?.() ?? [])
          for (const row of page) if (delivered.has(rowNumber(row))) suspects.delete(this.sourceOf(row));
      }
    }
    if (this.load.content!.fresh || suspects[Symbol.iterator]().next().done) return;
    for (const feed of feeds) {
      if (!updatesRows(feed.placement.destination)) feed.present = await this.findPresent(feed, suspects);
    }
  }

  /** Whether some of the load's rows may be in another ebatch than this, and so go when that is rolled back. */
  reachesBeyond(ebatch: number | undefined): boolean {
    return this.hasFound && this.note.ebatches.some((other) => other !== ebatch);
  }

  add({ delivered, lines }: TableWriting, ebatch: number | undefined): Promise<void> {
    const all = RowSet.parse(this.note.delivered);
    for (const row of this.load.sourceDigest ? lines : delivered) all.add(row);
    const ebatches = [...new Set(this.note.ebatches.concat(ebatch ?? []))];
    return writeNote(this.db, this.key, { ebatches, delivered: all.toString() } satisfies Note);
  }

  /** The rows of an earlier node are numbered anew, so only their lines tell which they were made of. */
  private sourceOf(row: EncodedRow): number {
    return this.load.sourceDigest ? decodeRow(row).line : rowNumber(row);
  }

  private async findPresent({ placement, convert }: Feed, suspects: RowSet): Promise<RowSet> {
    const { schema, filled, destination } = placement;
    const [staged, writer] = await this.db.stage('rowcall_new', schema, filled, PLACE);
    let place = 0;
    for await (const page of destination.rows?.() ?? []) {
      const rows = page.flatMap((row) => {
        const encode = () => [writer.encode([...convert(decodeRow(row).cells), String(place)], false)];
        place++;
        return (suspects.has(this.sourceOf(row)) && unlessUnfit(encode)) || [];
      });
      if (rows.length > 0) await writer.write(rows);
    }
    const { ebatches } = this.note;
    const column = ebatchColumn(schema)?.name;
    const among = this.load.ebatch && column && ebatches.length > 0 ? { column, ebatches } : undefined;
    const present = new RowSet();
    for await (const found of staged.placesOfMatches(filled, PLACE, among)) for (const at of found) present.add(at);
    await staged.drop();
    this.hasFound ||= !present.isEmpty;
    return present;
  }
}
