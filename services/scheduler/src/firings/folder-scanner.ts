import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { IsNull, Not, type EntityManager, type FindOptionsWhere } from 'typeorm';
import { hasStatus, messageOf } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { Log } from '#platform/log';
import { Store } from '#platform/store/store';
import { Definitions } from '../definitions/definitions';
import { absorbsRepeats } from './absorbs-repeats';
import { FiringTask } from './firing-task';
import { Intake, type Arrival, type Decision } from './intake';
import { addSamples } from './overlaps';
import { FileRecord, FiringRecord, nameOf, TriggerRecord } from '../triggers/records';
import { revise } from '../triggers/revisions';
import { hasSettled, Sightings, timingOf } from '../triggers/sightings';

type KnownFile = Pick<FileRecord, 'id' | 'path' | 'version' | 'lastLineWaits' | 'followed'>;

/** The version of a file that is not there. */
const ABSENT = 'absent';
/** How long a file rests after an error that was not its own. */
const REST_MS = 5000;

/** What this process remembers of a folder between scans. Losing it costs only time. */
export class FolderMemory {
  isBeingScanned = false;
  nextScanAt = 0;
  readonly sightings = new Sightings();
  readonly restingUntil = new Map<string, number>();
  /** Whether all the files that the trigger has taken are known to have samples. */
  isSampled = false;
  /** A copy of the store's, so that a scan which finds nothing new reads nothing more. */
  known = { revision: -1, files: new Map<string, KnownFile>() };
}

/** What the scan knew is out of date, as when another scheduler changed the trigger first. The next starts afresh. */
class Overtaken extends Error {}

/** Compares a folder with what is known of it, and stores what follows. It writes nothing if nothing has changed. */
@Injectable()
export class FolderScanner {
  constructor(
    private readonly definitions: Definitions,
    private readonly intake: Intake,
    private readonly task: FiringTask,
    private readonly peers: Peers,
    private readonly store: Store,
    private readonly log: Log,
  ) {}

  async scan(trigger: TriggerRecord, memory: FolderMemory, signal: AbortSignal): Promise<void> {
    try {
      const versions = await this.list(trigger, memory, signal);
      if (versions) {
        if (!memory.isSampled) await this.sampleOlderFiles(trigger, signal);
        memory.isSampled = true;
        await this.compare(trigger, versions, memory, signal);
      }
      if (trigger.dueAt !== null) {
        await this.commit(trigger, (db) => db.update(TriggerRecord, { id: trigger.id }, { dueAt: null }));
      }
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
    }
  }

  /** Each file's version by its path. Undefined if the folder cannot be listed, which says nothing of its files. */
  private async list(
    trigger: TriggerRecord,
    memory: FolderMemory,
    signal: AbortSignal,
  ): Promise<Map<string, string> | undefined> {
    const known = await this.known(trigger, memory);
    const also = [...known.values()].filter(({ followed }) => followed).map(({ path }) => path);
    let versions;
    let problem = '';
    try {
      const { files } = await this.peers.folders.listFolder({ ...trigger.spec.folder, also }, { signal });
      versions = new Map(files.map(({ path, version }) => [path, version]));
    } catch (error) {
      if (!hasStatus(error, Status.INVALID_ARGUMENT)) throw error;
      problem = messageOf(error);
      if (problem !== trigger.problem) this.log.failure('folder cannot be listed', error, { trigger: nameOf(trigger) });
    }
    if (problem !== trigger.problem) {
      await this.commit(trigger, (db) => db.update(TriggerRecord, { id: trigger.id }, { problem }));
    }
    return versions;
  }

  /** Files that were taken before samples were kept are read once more, and none of their rows runs. */
  private async sampleOlderFiles(trigger: TriggerRecord, signal: AbortSignal): Promise<void> {
    const { settings } = await this.definitions.get(trigger.definition);
    const unsampled = { triggerId: trigger.id, sampled: false, endCursor: Not(IsNull()) };
    for (const { id, path, endCursor } of await this.store.read((db) => db.findBy(FileRecord, unsampled))) {
      const request = { file: { path, settings }, cursor: endCursor! };
      const { samples, cursor } = await this.peers.folders.sampleRows(request, { signal });
      await this.commit(trigger, async (db) => {
        await db.update(FileRecord, { id }, { sampled: true, endCursor: cursor });
        await addSamples(db, id, samples!);
      });
    }
  }

  private async compare(
    trigger: TriggerRecord,
    versions: Map<string, string>,
    memory: FolderMemory,
    signal: AbortSignal,
  ): Promise<void> {
    const known = await this.known(trigger, memory);
    const timing = timingOf(trigger.spec.folder!);
    const now = this.store.now();
    const listed = new Set(versions.keys());
    // Absent files come last, so that a renamed one has been found under its new name by then.
    const paths = new Set([...listed, ...known.keys()]);
    memory.sightings.keepOnly(paths);

    let contents;
    for (const path of paths) {
      const file = known.get(path);
      const sighting = memory.sightings.note(path, versions.get(path) ?? ABSENT, file?.version, now);
      const { version, stillSince, changedAt = now } = sighting;
      const lastLine = now - stillSince >= timing.settleLastLine;
      const firedByHand = trigger.dueAt !== null && version !== file?.version;
      if (!firedByHand && !hasSettled(sighting, timing, now) && !(lastLine && file?.lastLineWaits)) continue;

      contents ??= await this.definitions.get(trigger.definition);
      const reading = { path, settings: contents.settings, lastLine };
      // A listing can catch a rename halfway, with neither name in it.
      const movedSince = changedAt - timing.poll - 1000;
      const arrival = {
        trigger,
        absorbsRepeats: absorbsRepeats(contents.jobs),
        reading,
        version,
        listed,
        movedSince,
        signal,
      };
      if (version === ABSENT) {
        await this.follow(trigger, arrival);
        await this.commit(trigger, (db) => retire(db, { id: file!.id, path }, stillSince));
      } else if (await this.examine(trigger, arrival, memory)) {
        sighting.changedAt = undefined;
      }
    }
  }

  /** Keeps hold of a file that was renamed out of the pattern, as a rotated log is. That ends the scan. */
  private async follow(trigger: TriggerRecord, arrival: Arrival): Promise<void> {
    const departure = await this.intake.departure(arrival);
    if (!departure) return;
    const { file, movedTo: path } = departure;
    if (path) {
      await this.commit(trigger, (db) => db.update(FileRecord, { id: file.id }, { path, version: '', followed: true }));
      throw new Overtaken();
    }
    if (file.lastLineWaits || file.state === 'FAILED') {
      this.log.warn('file has gone with rows that were not taken', { trigger: nameOf(trigger), file: file.path });
    }
  }

  /** Returns whether this version has been dealt with. */
  private async examine(trigger: TriggerRecord, arrival: Arrival, { restingUntil }: FolderMemory): Promise<boolean> {
    const { path } = arrival.reading;
    if (this.store.now() < (restingUntil.get(path) ?? 0)) return false;
    restingUntil.delete(path);
    const fields = { trigger: nameOf(trigger), file: path };
    const decided = this.follow(trigger, arrival).then(() => this.intake.decide(arrival));
    const decision = await decided.catch((error: unknown) => {
      if (error instanceof Overtaken) throw error;
      arrival.signal.throwIfAborted();
      this.log.failure('file could not be examined', error, fields);
      restingUntil.set(path, this.store.now() + REST_MS);
    });
    if (!decision) return false;

    await this.commit(trigger, (db) => record(db, decision, this.store.now()));
    const { state, version } = decision.file;
    if (state === 'HELD' || state === 'FAILED') this.log.info('file needs attention', { ...fields, state });
    if (decision.firing) await this.task.wake();
    return version === arrival.version;
  }

  private async known({ id, revision }: TriggerRecord, memory: FolderMemory): Promise<Map<string, KnownFile>> {
    if (memory.known.revision !== revision) {
      const select = { id: true, path: true, version: true, lastLineWaits: true, followed: true };
      const files = await this.store.read((db) =>
        db.find(FileRecord, { select, where: { triggerId: id, goneAt: IsNull() } }),
      );
      memory.known = { revision, files: new Map(files.map((file) => [file.path, file])) };
    }
    return memory.known.files;
  }

  private async commit(trigger: TriggerRecord, write: (db: EntityManager) => Promise<unknown>): Promise<void> {
    await this.store.write(async (db) => {
      if (!(await revise(db, { id: trigger.id, revision: trigger.revision }))) throw new Overtaken();
      await write(db);
    });
    trigger.revision++;
  }
}

/** The cursor moves in the transaction that makes the firing, so each row belongs to exactly one. */
async function record(db: EntityManager, { file, firing, samples, replaces }: Decision, now: number): Promise<void> {
  await retire(db, { triggerId: file.triggerId, path: file.path, id: Not(file.id) }, now);
  await db.upsert(FileRecord, file, ['id']);
  if (samples) await addSamples(db, file.id, samples);
  if (replaces) {
    const { id, state, failures } = replaces;
    if (!(await db.update(FiringRecord, { id, state, failures }, firing!)).affected) throw new Overtaken();
  } else if (firing) {
    await db.insert(FiringRecord, firing);
  }
}

/** Content that rows were taken from is remembered, so that it is known if it comes again. */
async function retire(db: EntityManager, where: FindOptionsWhere<FileRecord>, goneAt: number): Promise<void> {
  await db.delete(FileRecord, { ...where, endCursor: IsNull() });
  await db.update(FileRecord, { ...where, goneAt: IsNull() }, { goneAt });
}
