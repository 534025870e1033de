import { Injectable } from '@nestjs/common';
import { isDeepStrictEqual } from 'node:util';
import { In, IsNull, type EntityManager } from 'typeorm';
import type { ListWatchedFilesRequest, ListWatchedFilesResponse, WatchedFile } from '#contracts/definition';
import { InvalidError, NotFoundError, PreconditionError } from '#platform/errors';
import { Store } from '#platform/store/store';
import { pageOf } from '../paging';
import { OPEN } from './firings';
import { LoadedBatches } from './loaded-batches';
import { FileRecord, FiringRecord, nameOf, type TriggerRecord } from './records';
import { revise } from './revisions';

export type KnownFile = Pick<FileRecord, 'id' | 'path' | 'version' | 'lastLineWaits' | 'followed'>;

/** A file that was read well has failed all the same if the run of its latest rows has. */
const STATE = `CASE WHEN file.state <> 'HELD' AND file.firingId IN
  (SELECT id FROM rowcall_firings WHERE state = 'FAILED') THEN 'FAILED' ELSE file.state END`;

/** The table of files that folder triggers know. */
@Injectable()
export class WatchedFiles {
  constructor(
    private readonly store: Store,
    private readonly batches: LoadedBatches,
  ) {}

  present(triggerId: string): Promise<KnownFile[]> {
    const select = { id: true, path: true, version: true, lastLineWaits: true, followed: true };
    return this.store.read((db) => db.find(FileRecord, { select, where: { triggerId, goneAt: IsNull() } }));
  }

  /** What is at a path, or else what was there last. */
  async lastAt(triggerId: string, path: string): Promise<FileRecord | undefined> {
    const order = { goneAt: { direction: 'DESC', nulls: 'FIRST' } } as const;
    return (await this.store.read((db) => db.findOne(FileRecord, { where: { triggerId, path }, order }))) ?? undefined;
  }

  startingAlike(triggerId: string, fingerprint: string): Promise<FileRecord[]> {
    return this.store.read((db) => db.findBy(FileRecord, { triggerId, fingerprint }));
  }

  async page(triggers: TriggerRecord[], request: ListWatchedFilesRequest): Promise<ListWatchedFilesResponse> {
    const { states } = request;
    return this.store.read(async (db) => {
      const query = presentIn(db, triggers);
      if (states.length > 0) query.andWhere(`${STATE} IN (:...states)`, { states });
      const { items, nextPageToken } = await pageOf(query, { path: 'string', id: 'string' }, 'ASC', request);
      const failed = await db.findBy(FiringRecord, { fileId: In(items.map(({ id }) => id)), state: 'FAILED' });
      const failures = new Map(failed.map(({ id, message }) => [id, message]));
      const files = items.map((file) => {
        const message = file.state === 'HELD' ? undefined : failures.get(file.firingId ?? '');
        const shown =
          message === undefined || file.state === 'FAILED' ? file : { ...file, state: 'FAILED' as const, message };
        return toWatchedFile(shown, triggers);
      });
      return { files, nextPageToken };
    });
  }

  /** Moves a file's position back to its top, unless that would load its rows a second time. */
  async reload(triggers: TriggerRecord[], name: string): Promise<WatchedFile> {
    const { id, triggerId, path, followed } = await this.find(triggers, name);
    const ofFile = { where: { fileId: id }, order: { id: 'ASC' } } as const;
    const asked = await this.store.read((db) => db.find(FiringRecord, ofFile));
    const loaded = await this.batches.of(
      triggers.find((trigger) => trigger.id === triggerId)!,
      asked,
    );
    if (loaded.length > 0) {
      const [batches, them] = loaded.length > 1 ? ['batches', 'those'] : ['batch', 'that'];
      throw new PreconditionError(
        `Rows of ${path} are still loaded, in ${batches} ${loaded.join(', ')}. Roll ${them} back first.`,
      );
    }
    return this.store.write(async (db) => {
      await revise(db, { id: triggerId });
      // Locked, so that none of them starts another try before this is committed.
      const firings = await db.find(FiringRecord, { ...ofFile, ...this.store.forUpdate });
      if (firings.some(({ state }) => OPEN.includes(state)) || !isDeepStrictEqual(firings, asked)) {
        throw new PreconditionError(`Rows of ${path} are being processed. Reload it once that has ended.`);
      }
      const givenUp = { state: 'SKIPPED', retryAt: null, message: 'It failed, and the file was reloaded.' } as const;
      await db.update(FiringRecord, { fileId: id, state: 'FAILED' }, givenUp);
      const message = 'It is to be taken from its top.';
      const file = Object.assign(new FileRecord(), { id, triggerId, path, followed, released: true, message });
      await db.update(FileRecord, { id }, file);
      return toWatchedFile(file, triggers);
    });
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

function presentIn(db: EntityManager, triggers: TriggerRecord[]) {
  const triggerId = In(triggers.map(({ id }) => id));
  return db.createQueryBuilder(FileRecord, 'file').where({ triggerId, goneAt: IsNull() });
}

function toWatchedFile({ triggerId, path, state, message, rowCount }: FileRecord, all: TriggerRecord[]): WatchedFile {
  return { path, trigger: nameOf(all.find(({ id }) => id === triggerId)!), state, message, rows: rowCount };
}
