import { RowSet } from '../../datasets/row-set';
import { connect } from '#connectors/databases/connect';
import { Replaced, type Database, type OnWait } from '#connectors/databases/driver/database';
import { parentsFirst } from '#connectors/databases/parents-first';
import { checkSettings, ledgerUseOf, place } from './check-load';
import { EBATCH, openEbatch, requireLoaded } from './ebatch';
import { EarlierLoads, firstOf, type Start } from './earlier-loads';
import { readEntry, rowsOf, writeEntry, type Entry } from './ledger';
import { listed } from '#rows/names';
import { updatesRows, type Load, type Outcome, type RefusedRow } from './load';
import { TableWriting, type Allowance, type Feed } from './table-writing';
import { Overlap } from './overlap';
import type { Placement } from './placement';
import { plainRowReader, type PlainRowReader } from './plain-rows';
import { rowConverter } from './row-converter';
import { readerOf, surveyValues } from './survey-values';
import { TakeBack } from './take-back';

export interface Delivery {
  /** Greater for each owner of the load, through all its tries and rounds. */
  attempt: number;
  /** How many source rows the database may refuse. */
  allowance: number;
  /** Called just before the commit, which it prevents by throwing. */
  approve: () => Promise<void>;
  onWait?: OnWait;
  signal: AbortSignal;
}

/**
 * Loads the rows that the tables lack, in one transaction. For a round that is committed already, it loads nothing
 * and returns the same outcome, so after any failure the same call is safe.
 *
 * @throws what `checkLoad` does, and Replaced if a later attempt has the load.
 */
export async function deliverLoad(
  load: Load,
  { attempt, allowance, approve, onWait, signal }: Delivery,
): Promise<Outcome> {
  checkSettings(load);
  await using db = await connect(load.address, 'create', signal, { owner: { id: load.id, attempt }, onWait });
  await db.ledger.create(ledgerUseOf(load));
  await db.begin();
  await db.lock(`load ${load.id}`);
  const entry = await readEntry(db, load.id);
  if (entry && entry.round > load.round) throw new Replaced();
  if (entry?.round === load.round) return entry.outcome;

  // The rows that a redrive adds must be like those beside them. Only the first release's entries have no input.
  const keepsEmptyText = entry && (!entry.input || entry.outcome.keepsEmptyText);
  if (keepsEmptyText && load.blanks === 'UNSPECIFIED') load = { ...load, blanks: 'AS_EMPTY' };
  const feeds = await prepare(db, load);
  const sameContent = await EarlierLoads.of(db, load, feeds);
  const overlap = await Overlap.of(db, load, feeds);
  // A second load of the same content adds only the rows that the first lacks, as a redrive does.
  const earlier: Start | undefined =
    (await (entry ? sameContent?.goingOnFrom(entry) : sameContent?.stillLoaded())) ?? entry;
  const isRedrive = entry !== undefined && earlier === entry;
  const ebatch = await ebatchFor(db, load, earlier);
  const takeBack = new TakeBack(db, load, ebatch);
  const loaded = isRedrive && load.loaded && (await prepare(db, { ...load, destinations: load.loaded }));
  const before = earlier?.delivered ?? new RowSet();
  const delivered = loaded ? await takeBack.run(loaded, feeds, before) : before;
  await overlap?.markPresent(feeds, before, loaded || feeds);
  const settled = { delivered, rejects: earlier?.held ?? [] };
  const writing = await writeRows(db, feeds, settled, { rows: allowance, lastRow: load.lastRow }, ebatch);
  if (writing.isOverAllowance) return { committed: false, ebatch: undefined, tables: [], rejects: writing.rejects };

  const precedents = feeds.flatMap((feed) => feed.precedents);
  const rows = rowsOf(writing) - takeBack.removed;
  const repeatOf = earlier && !entry && rows === 0 ? (earlier.outcome.repeatOf ?? earlier.runId) : undefined;
  const outcome = {
    committed: true,
    ebatch,
    tables: writing.tables,
    repeatOf,
    keepsEmptyText,
    isScattered: earlier?.outcome.isScattered || overlap?.reachesBeyond(ebatch) || undefined,
    rejects: writing.rejects,
    precedents,
    warnings: feeds.flatMap(warningsOf),
  };
  const tables = [...new Set([...(entry?.tables ?? []), ...feeds.map(({ placement }) => placement.schema.name)])];
  await writeEntry(db, load, {
    first: earlier && firstOf(earlier),
    tables,
    delivered: writing.delivered,
    outcome,
    rows: (entry?.rows ?? 0) + rows,
    updates: updatesOf(entry, feeds, writing),
    skippedIn: skippedIn(entry, feeds, writing),
  });
  await sameContent?.add(ebatch, isRedrive || rows > 0 ? earlier : undefined);
  await overlap?.add(writing, ebatch);
  if (ebatch && !repeatOf) await db.ledger.countLoad(ebatch, rows);
  await approve();
  await db.commit();
  return outcome;
}

function updatesOf(entry: Entry | undefined, feeds: Feed[], { tables }: TableWriting): Entry['updates'] {
  const placements = feeds.map(({ placement }) => placement);
  if (!placements.some(({ destination }) => updatesRows(destination))) return entry?.updates;
  const earlier = entry?.updates ?? { rows: 0, only: [] };
  const inserted = [
    ...(entry?.tables.filter((table) => !earlier.only.includes(table)) ?? []),
    ...placements.flatMap(({ destination, schema }) => (destination.update ? [] : schema.name)),
  ];
  const all = new Set([...earlier.only, ...placements.map(({ schema }) => schema.name)]);
  return {
    rows: tables.reduce((sum, { updated }) => sum + updated, earlier.rows),
    only: [...all].filter((table) => !inserted.includes(table)),
  };
}

/** An update also counts a row as skipped, if it has nothing to write. */
function skippedIn(entry: Entry | undefined, feeds: Feed[], { tables }: TableWriting): string[] {
  const skipping = tables.flatMap(({ table, skipped }) => (skipped > 0 ? table : []));
  const now = feeds.flatMap(({ placement: { destination, schema } }) =>
    !destination.update && skipping.includes(destination.table) ? schema.name : [],
  );
  return [...new Set([...(entry?.skippedIn ?? []), ...now])];
}

function warningsOf({ placement: { leftOut, destination } }: Feed): string[] {
  if (leftOut.length === 0) return [];
  return [
    `Table ${destination.table} has no column for these fields of the replies, which were not written: ${listed(leftOut)}.`,
  ];
}

/** `readPlain` does not apply an update's rules for blank and echoed values, so it only gets rows that have neither. */
function forUpdate({ assignments }: Placement, readPlain: PlainRowReader): PlainRowReader {
  if (assignments.some(({ update }) => update?.echoes !== undefined)) return () => undefined;
  return (encoded) => {
    const row = readPlain(encoded);
    return row?.values.includes(null) ? undefined : row;
  };
}

/** A redrive adds to the ebatch of its first round. That stays locked, so a rollback waits for the load. */
async function ebatchFor(db: Database, load: Load, entry: Entry | undefined): Promise<number | undefined> {
  if (!entry?.ebatch) return load.ebatch && openEbatch(db, load.ebatch, load.destinations.some(updatesRows));
  await requireLoaded(db, entry.ebatch, { lock: true });
  return entry.ebatch;
}

async function prepare(db: Database, load: Load): Promise<Feed[]> {
  const destinations = load.destinations.filter(({ fields }) => fields.length > 0);
  // Of two loads that miss the same table, the second waits here and then finds it.
  for (const table of destinations.map((it) => it.table).sort()) {
    if (!(await db.describe(table))) await db.lock(`table ${table}`);
  }
  const feeds: Feed[] = [];
  for (const destination of destinations) {
    let { placement, isNew } = await place(db, load, destination);
    if (placement && isNew) {
      await db.createTable(placement.schema, EBATCH);
      ({ placement } = await place(db, load, destination));
    }
    if (!placement) continue;
    const conventions = destination.conventions ?? (await surveyValues(load, placement));
    const { name } = placement.schema;
    const refersToItself = (await db.foreignKeys()).some(({ child, parent }) => child === name && parent === name);
    feeds.push({
      placement,
      precedents: readerOf(load, destination).learned(conventions),
      convert: rowConverter(load, placement, conventions),
      readPlain: destination.update
        ? forUpdate(placement, plainRowReader(load, placement, conventions))
        : plainRowReader(load, placement, conventions),
      // An update that came late would overwrite the rows after it.
      retries: refersToItself && !updatesRows(destination),
    });
  }
  if (feeds.length < 2) return feeds;
  return parentsFirst(feeds, ({ placement }) => placement.schema.name, await db.foreignKeys());
}

/** A source row is loaded whole or not at all. If only some of its rows were refused, all is written again without it. */
async function writeRows(
  db: Database,
  feeds: Feed[],
  settled: { delivered: RowSet; rejects: RefusedRow[] },
  allowance: Allowance,
  ebatch: number | undefined,
): Promise<TableWriting> {
  const undo = await db.savepoint();
  for (let { rejects } = settled; ;) {
    const writing = new TableWriting(db, { ...settled, rejects }, allowance, ebatch);
    await writing.run(feeds);
    if (writing.isOverAllowance || !writing.hasPartialRows) return writing;
    await undo();
    rejects = writing.rejects;
  }
}
