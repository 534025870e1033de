import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { isDeepStrictEqual } from 'node:util';
import { In, IsNull, type EntityManager } from 'typeorm';
import type {
  ListWatchedFilesRequest,
  ListWatchedFilesResponse,
  ReloadFileRequest,
  WatchedFile,
} from '#contracts/definition';
import { ignoreStatus, InvalidError, NotFoundError, PreconditionError } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { databaseOf } from '#job/jobs/databases';
import { Store } from '#platform/store/store';
import { Definitions } from '../definitions/definitions';
import { pageOf } from '../paging';
import { digest } from '../runs/identity';
import { absorbsRepeats } from './absorbs-repeats';
import { OPEN, stateOf } from './firings';
import { LoadedBatches } from './loaded-batches';
import { overlapsOf } from './overlaps';
import { FileRecord, FiringRecord, isRepeat, nameOf, SampleRecord, TriggerRecord } from '../triggers/records';
import { revise } from '../triggers/revisions';

const HAS_FAILED = `${stateOf('firing')} = 'FAILED'`;
/** Files whose wait will not end by itself: no last line or second look is due, or their trigger is disabled. */
const WAITS_IN_VAIN = `file.state = 'WAITING' AND ((NOT file.lastLineWaits AND file.version <> '')
  OR file.triggerId IN (SELECT id FROM rowcall_triggers WHERE NOT enabled AND due_at IS NULL))`;

/** The table of files that folder triggers know. */
@Injectable()
export class WatchedFiles {
  constructor(
    private readonly store: Store,
    private readonly definitions: Definitions,
    private readonly batches: LoadedBatches,
    private readonly peers: Peers,
  ) {}

  async page(triggers: TriggerRecord[], request: ListWatchedFilesRequest): Promise<ListWatchedFilesResponse> {
    const { states, stuck } = request;
    // Anybody can roll back a batch, so only the databases know.
    const found = await Promise.all(triggers.map((trigger) => this.batches.rolledBack(trigger)));
    const rolledBack = new Map(found.flatMap((byFile) => [...byFile]));
    return this.store.read(async (db) => {
      const query = presentIn(db, triggers);
      const state = stateSql([...rolledBack.keys()]);
      if (states.length > 0) query.andWhere(`${state} IN (:...states)`, { states });
      if (stuck) query.andWhere(`(${state} IN ('HELD', 'FAILED', 'NEEDS_RELOAD') OR (${WAITS_IN_VAIN}))`);
      const { items, nextPageToken } = await pageOf(query, { path: 'string', id: 'string' }, 'ASC', request);
      const failed = await db
        .createQueryBuilder(FiringRecord, 'firing')
        .where({ id: In(items.flatMap(({ firingId }) => firingId ?? [])) })
        .andWhere(HAS_FAILED)
        .getMany();
      const failures = new Map(failed.map(({ fileId, message }) => [fileId, message]));
      const files = items.map((file) => shown(file, failures.get(file.id), rolledBack.get(file.id)));
      return { files: files.map((file) => toWatchedFile(file, triggers)), nextPageToken };
    });
  }

  /** Moves a file's position back to its top, unless that would load its rows a second time. */
  async reload(triggers: TriggerRecord[], request: ReloadFileRequest): Promise<WatchedFile> {
    const { requestId, expectedVersion } = request;
    const known = await this.find(triggers, request.file);
    const { id, triggerId, path, followed } = known;
    const trigger = triggers.find((it) => it.id === triggerId)!;
    if (isRepeat(trigger, requestId)) return toWatchedFile(known, triggers);
    requireVersion(known, expectedVersion);
    const ofFile = { where: { fileId: id }, order: { id: 'ASC' } } as const;
    const asked = await this.store.read((db) => db.find(FiringRecord, ofFile));
    const own = await this.batches.obstacle(trigger, [known]);
    if (own) throw new PreconditionError(own);
    const shared = await this.batches.obstacle(trigger, await this.relativesOf(trigger, known));
    if (shared) throw new PreconditionError(`${path} shares rows with another file. ${shared}`);
    return this.store.write(async (db) => {
      await revise(db, { id: triggerId });
      const current = (await db.findOneBy(FileRecord, { id })) ?? known;
      if (isRepeat(await db.findOneByOrFail(TriggerRecord, { id: triggerId }), requestId))
        return toWatchedFile(current, triggers);
      requireVersion(current, expectedVersion);
      await db.update(TriggerRecord, { id: triggerId }, { lastRequest: requestId });
      // Locked, so that none of them starts another try before this is committed.
      const firings = await db.find(FiringRecord, { ...ofFile, ...this.store.forUpdate });
      if (firings.some(({ state }) => OPEN.includes(state)) || !isDeepStrictEqual(firings, asked)) {
        throw new PreconditionError(`Rows of ${path} are being processed. Reload it once that has ended.`);
      }
      const givenUp = { state: 'SKIPPED', retryAt: null, message: 'It failed, and the file was reloaded.' } as const;
      await db.update(FiringRecord, { fileId: id, state: 'FAILED' }, givenUp);
      await db.update(FiringRecord, { fileId: id }, { batches: '' });
      await db.delete(SampleRecord, { fileId: id });
      const message = 'It is to be taken from its top.';
      const file = Object.assign(new FileRecord(), { id, triggerId, path, followed, released: true, message });
      await db.update(FileRecord, { id }, file);
      return toWatchedFile(file, triggers);
    });
  }

  /** The other files under whose names its rows may be loaded. Only for a held file does a single row count. */
  private async relativesOf(trigger: TriggerRecord, file: FileRecord): Promise<FileRecord[]> {
    const { jobs, settings } = await this.definitions.get(trigger.definition);
    if (!jobs.some(databaseOf) || absorbsRepeats(jobs)) return [];
    const request = { file: { path: file.path, settings } };
    const sampled = await this.peers.folders.sampleRows(request).catch(ignoreStatus(Status.INVALID_ARGUMENT));
    // A file that cannot be read is compared later, when it has become readable and is taken.
    if (!sampled) return [];
    const overlaps = await this.store.read((db) => overlapsOf(db, { ...file, rowCount: 0 }, sampled.samples!));
    return overlaps.filter((it) => it.isRepeat || file.state === 'HELD').map((it) => it.file);
  }

  private async find(triggers: TriggerRecord[], name: string): Promise<FileRecord> {
    const ending = name.startsWith('/') ? name : `/${name.replace(/^\.\//, '')}`;
    const files = await this.store.read((db) =>
      presentIn(db, triggers)
        .andWhere('substr(file.path, length(file.path) - length(:ending) + 1) = :ending', { ending })
        .getMany(),
    );
    if (!files[0]) throw new NotFoundError(`No trigger knows a file "${name}".`);
    if (files.length === 1) return files[0];
    const choices = files.map((file) => `${file.path} of ${toWatchedFile(file, triggers).trigger}`);
    throw new InvalidError(`"${name}" could be ${choices.join(' or ')}. Give more of its path, or the trigger.`);
  }
}

/** A file that was read well is in trouble all the same if the run of its latest rows failed, or a rollback took some. */
function shown(file: FileRecord, failure: string | undefined, rolledBack: number | undefined): FileRecord {
  if (file.state === 'HELD' || file.state === 'FAILED') return file;
  if (failure !== undefined) return { ...file, state: 'FAILED', message: failure };
  if (rolledBack === undefined) return file;
  const message = `Batch ${rolledBack} was rolled back. To load its rows again, use "rowcall reload".`;
  return { ...file, state: 'NEEDS_RELOAD', message };
}

/** The state that `shown` gives. The ids are our own, and may be more than a statement can have parameters. */
function stateSql(rolledBack: string[]): string {
  return `CASE WHEN file.state IN ('HELD', 'FAILED') THEN file.state
    WHEN file.firingId IN (SELECT id FROM rowcall_firings firing WHERE state = 'FAILED' AND ${HAS_FAILED}) THEN 'FAILED'
    WHEN file.id IN ('${rolledBack.join(`', '`)}') THEN 'NEEDS_RELOAD'
    ELSE file.state END`;
}

function presentIn(db: EntityManager, triggers: TriggerRecord[]) {
  const triggerId = In(triggers.map(({ id }) => id));
  return db.createQueryBuilder(FileRecord, 'file').where({ triggerId, goneAt: IsNull() });
}

function versionOf({ id, firingId, rowCount, released }: FileRecord): string {
  return digest(id, firingId ?? '', `${rowCount} ${released}`).slice(0, 16);
}

function requireVersion(file: FileRecord, expected: string): void {
  if (expected && expected !== versionOf(file))
    throw new PreconditionError(
      `${file.path} has been reloaded, replaced or read further since you looked, so it was not reloaded. Look at it again.`,
    );
}

function toWatchedFile(file: FileRecord, all: TriggerRecord[]): WatchedFile {
  const { triggerId, path, state, message, rowCount } = file;
  const trigger = all.find(({ id }) => id === triggerId)!;
  const isUnwatched = state === 'WAITING' && !trigger.enabled && trigger.dueAt === null;
  return {
    path,
    trigger: nameOf(trigger),
    state,
    message: isUnwatched ? `${message} Nothing is taken until its trigger is enabled or fired.` : message,
    rows: rowCount,
    version: versionOf(file),
  };
}
