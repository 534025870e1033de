import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import type { WatchedFile_State } from '#contracts/definition';
import type { Reading, RecognizeResponse_Relation as Relation, RowSamples, TakeRowsResponse } from '#contracts/folder';
import { hasStatus, ignoreStatus, messageOf } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { newId } from '#platform/ids';
import { Store } from '#platform/store/store';
import { Runs } from '../runs/runs';
import { OPEN } from './firings';
import { LoadedBatches } from './loaded-batches';
import { overlapsOf } from './overlaps';
import { FileRecord, FiringRecord, newFiring, type TriggerRecord } from '../triggers/records';
import { RETRY_WANTED } from '../triggers/revisions';

/** A file that has changed and settled. */
export interface Arrival {
  trigger: TriggerRecord;
  /** Whether a row that comes again does no harm, so that nothing need be held. */
  absorbsRepeats: boolean;
  reading: Reading;
  version: string;
  /** All the paths in the folder. */
  listed: ReadonlySet<string>;
  /** Content that left its path before this time has not moved here: it has come a second time. */
  movedSince: number;
  signal: AbortSignal;
}

/** What to store about an arrival, all of it or nothing. */
export interface Decision {
  /** What is at the path now. */
  file: FileRecord;
  firing?: FiringRecord;
  /** Of the firing's rows. */
  samples?: RowSamples;
  /** A failed firing as it was found, where `firing` is its next try. */
  replaces?: FiringRecord;
}

/** Undefined if it is too early to decide, as when the file's earlier rows are still being processed. */
type Answer = Promise<Decision | undefined>;

/** Decides what a changed file is, by its content, and has its new rows read. It stores nothing. */
@Injectable()
export class Intake {
  constructor(
    private readonly batches: LoadedBatches,
    private readonly runs: Runs,
    private readonly peers: Peers,
    private readonly store: Store,
  ) {}

  async decide(arrival: Arrival): Answer {
    const { trigger, reading, version } = arrival;
    const { path } = reading;
    const known = await this.lastAt(trigger.id, path);
    const blank = Object.assign(new FileRecord(), { id: newId(), triggerId: trigger.id, path, version });
    const own = known ? { ...known, version, goneAt: null, lastLineWaits: false } : blank;
    const refused = (error: unknown): Decision => {
      if (hasStatus(error, Status.FAILED_PRECONDITION)) return left(own, 'HELD', messageOf(error));
      if (hasStatus(error, Status.INVALID_ARGUMENT)) return left(own, 'FAILED', messageOf(error));
      throw error;
    };
    const decision = await (
      own.endCursor ? this.revisit(arrival, own, blank, known?.version === RETRY_WANTED) : this.meet(arrival, own)
    ).catch(refused);
    const needsNoHold = decision?.file.state === 'HELD' && arrival.absorbsRepeats;
    return needsNoHold ? this.take(arrival, blank).catch(refused) : decision;
  }

  /** If the content known at this path has just left it: its record, and its new path if that is outside the listing. */
  async departure(arrival: Arrival): Promise<{ file: FileRecord; movedTo: string } | undefined> {
    const { trigger, reading, listed, signal } = arrival;
    const file = await this.lastAt(trigger.id, reading.path);
    if (!file || file.goneAt !== null) return undefined;
    if (!file.endCursor) return listed.has(file.path) ? undefined : { file, movedTo: '' };
    if (!(await this.hasJustLeft(arrival, file))) return undefined;
    const request = { path: file.path, cursor: file.endCursor, except: [...listed] };
    return { file, movedTo: (await this.peers.folders.findMoved(request, { signal })).path };
  }

  /** Rows have been taken from this path before. */
  private async revisit(arrival: Arrival, own: FileRecord, blank: FileRecord, retryWanted: boolean): Answer {
    const latest = await this.store.read((db) => db.findOneBy(FiringRecord, { id: own.firingId! }));
    if (latest && OPEN.includes(latest.state)) return undefined;
    const run = latest?.state === 'FAILED' && latest.run ? await this.runs.latest({ id: latest.run }) : null;
    // The run of a failed firing may have been restarted or redriven, and the firing has yet to catch up.
    if (run && run.state !== 'FAILED' && run.state !== 'STOPPED') return undefined;
    // An append must not release a file that is held for an edit in its middle.
    const [relation] = (await this.recognize(arrival, [own], own.state === 'HELD')).relations;
    if (relation === 'UNRELATED') return this.meet(arrival, blank);
    if (latest?.state === 'FAILED') {
      // More rows in the file are no reason to repeat a call in doubt.
      if (relation === 'CONTINUES' && !retryWanted && run?.execution?.report?.rowsInDoubt) return { file: own };
      return this.takeAgain(arrival, own, latest, relation!);
    }
    if (relation === 'CONTINUES') return this.take(arrival, own);
    if (arrival.absorbsRepeats) return this.meet(arrival, blank);
    if (relation === 'BEGINNING') return left(own, 'WAITING', 'It is only a beginning of what was taken from it.');
    return left(own, 'HELD', 'Rows that were taken from it have been changed.');
  }

  /** Nothing has been taken from this path, but its content may be known from another. */
  private async meet(arrival: Arrival, file: FileRecord): Answer {
    if (file.released) return this.take(arrival, file);
    const { fingerprint } = await this.recognize(arrival, []);
    const startsAlike = { triggerId: file.triggerId, fingerprint };
    const others = fingerprint ? await this.store.read((db) => db.findBy(FileRecord, startsAlike)) : [];
    const { relations } = others.length > 0 ? await this.recognize(arrival, others) : { relations: [] };
    const related = (...wanted: Relation[]) => others.filter((_, i) => wanted.includes(relations[i]!));

    for (const other of [...related('CONTINUES'), ...related('SAME_START', 'EDITED')]) {
      if (other.path === file.path || !(await this.hasJustLeft(arrival, other))) continue;
      // The move is stored by itself, and the next look goes on from there.
      return { file: { ...other, path: file.path, version: '', goneAt: null } };
    }
    if (arrival.absorbsRepeats) return this.take(arrival, file);
    const [original] = related('CONTINUES', 'SAME_START');
    if (original) return left(file, 'HELD', `It repeats rows that were taken from ${original.path}.`);
    const [longer] = related('BEGINNING');
    if (longer) return left(file, 'WAITING', `It is only a beginning of what was taken from ${longer.path}.`);

    const decision = await this.take(arrival, file);
    // A file that is still being written may have been replaced between the two readings. Its new rows were never
    // compared with the old, so the decision is put off.
    const wasReplaced = decision.firing && !arrival.reading.lastLine && decision.file.fingerprint !== fingerprint;
    return wasReplaced ? undefined : decision;
  }

  private async hasJustLeft(arrival: Arrival, other: FileRecord): Promise<boolean> {
    if (other.goneAt !== null) return other.goneAt >= arrival.movedSince;
    if (!arrival.listed.has(other.path)) return true;
    const there = { ...arrival, reading: { ...arrival.reading, path: other.path } };
    const found = await this.recognize(there, [other]).catch(ignoreStatus(Status.INVALID_ARGUMENT));
    // A rotated log leaves a new file in its place, or an emptied one.
    return found?.relations[0] === 'UNRELATED' || found?.relations[0] === 'BEGINNING';
  }

  private async take(arrival: Arrival, file: FileRecord): Promise<Decision> {
    const { trigger, reading, signal } = arrival;
    const request = { file: reading, cursor: file.endCursor ?? undefined, precedents: file.precedents };
    const taken = await this.peers.folders.takeRows(request, { signal });
    const { dataset, rows, samples } = taken;
    if (rows === 0) return { file: { ...file, ...statusAfter(taken, reading) } };
    const held = await this.holdIfRepeat(arrival, file, samples!);
    if (held) return held;
    const firing = newFiring({
      id: newId(),
      triggerId: trigger.id,
      scheduledAt: this.store.now(),
      firedBy: trigger.dueAt === null ? '' : trigger.firedBy,
      fileId: file.id,
      path: file.path,
      dataset,
      rowCount: rows,
      rowLimit: rows,
      startCursor: file.endCursor,
      fileWrittenAt: taken.lastWriteTime?.getTime() ?? null,
      fileCreatedAt: taken.creationTime?.getTime() ?? null,
    });
    return { file: advanced({ ...file, firingId: firing.id }, taken, reading), firing, samples };
  }

  /** A file that was released is held again only if its rows have been loaded since, from another file. */
  private async holdIfRepeat({ trigger, absorbsRepeats }: Arrival, file: FileRecord, samples: RowSamples): Answer {
    if (absorbsRepeats) return undefined;
    const overlaps = await this.store.read((db) => overlapsOf(db, file, samples));
    const repeated = overlaps.filter((it) => it.isRepeat).map((it) => it.file);
    if (repeated.length === 0) return undefined;
    const obstacle = file.released ? await this.batches.obstacle(trigger, repeated) : '';
    if (obstacle === undefined) return undefined;

    // What was at this path stays the known content, so that putting it back ends the hold.
    const replaced = repeated.find(({ path, goneAt }) => path === file.path && goneAt === null);
    if (replaced)
      return left({ ...replaced, version: file.version }, 'HELD', 'It repeats rows that were taken from it.');
    const { file: other, isAtEnds } = overlaps.find((it) => it.isRepeat)!;
    const advice = isAtEnds
      ? ' They include the first or last rows of that file. Remove them to have the rest taken.'
      : '';
    return left(file, 'HELD', `It repeats rows that were taken from ${other.path}.${advice} ${obstacle}`.trim());
  }

  /** Reads the rows of a failed firing anew, so that a correction in the file reaches the same run. */
  private async takeAgain(
    { reading, signal }: Arrival,
    file: FileRecord,
    failed: FiringRecord,
    relation: Relation,
  ): Answer {
    if (failed.retryAt !== null && relation === 'CONTINUES') return undefined;
    const again = { ...failed, state: 'WAITING', retryAt: null } as const;
    const { startCursor, rowLimit, path } = failed;
    const request = {
      file: reading,
      cursor: startCursor ?? undefined,
      precedents: file.precedents,
      maxRows: rowLimit,
      name: path,
    };
    const taken = await this.peers.folders.takeRows(request, { signal });
    if (taken.rows === 0) return { file: { ...file, ...statusAfter(taken, reading) } };
    return {
      file: advanced({ ...file, rowCount: file.rowCount - failed.rowCount }, taken, reading),
      firing: { ...again, dataset: taken.dataset, rowCount: taken.rows },
      samples: taken.samples,
      replaces: failed,
    };
  }

  /** What is at a path, or else what was there last. */
  private lastAt(triggerId: string, path: string): Promise<FileRecord | null> {
    const order = { goneAt: { direction: 'DESC', nulls: 'FIRST' } } as const;
    return this.store.read((db) => db.findOne(FileRecord, { where: { triggerId, path }, order }));
  }

  private recognize({ reading, signal }: Arrival, files: FileRecord[], whole = false) {
    const cursors = files.map((file) => file.endCursor!);
    return this.peers.folders.recognize({ file: reading, cursors, whole }, { signal });
  }
}

function left(file: FileRecord, state: WatchedFile_State, message: string): Decision {
  return { file: { ...file, state, message } };
}

function advanced(file: FileRecord, taken: TakeRowsResponse, reading: Reading): FileRecord {
  const { cursor: endCursor, fingerprint, rows } = taken;
  const rowCount = file.rowCount + rows;
  return { ...file, ...statusAfter(taken, reading), endCursor, fingerprint, rowCount, released: false, sampled: true };
}

function statusAfter({ unfinishedLine: line }: TakeRowsResponse, { lastLine }: Reading) {
  if (line === 0) return { state: 'TAKEN', message: '', lastLineWaits: false } as const;
  const message = lastLine
    ? `The record at line ${line} has a quote that is never closed. Correct it in the file.`
    : `The record at line ${line} has no end yet, and may be half-written.`;
  return { state: 'WAITING', message, lastLineWaits: !lastLine } as const;
}
