import { In, type EntityManager } from 'typeorm';
import type { RowSamples } from '#contracts/folder';
import { inParts } from '#platform/in-parts';
import { insertNew } from '#platform/store/by-key';
import { overlapsAtEnds, repeats } from '#rows/samples';
import { FileRecord, SampleRecord } from '../triggers/records';

const VALUES_PER_STATEMENT = 1000;

/** A file from which some of the same rows were taken. */
export interface Overlap {
  file: FileRecord;
  /** Whether they are too many to be the same by chance. */
  isRepeat: boolean;
  /** Whether they are the last rows of one file and the first of the other. */
  isAtEnds: boolean;
}

/** The trigger's other files that have some of these rows, which come after `rowCount` earlier ones of their file. */
export async function overlapsOf(db: EntityManager, own: FileRecord, samples: RowSamples): Promise<Overlap[]> {
  const sharedBy = new Map<string, Set<number>>();
  const sought = [...samples.rows, ...samples.stretches, ...samples.adjoiningEnds];
  for (const some of inParts(sought, VALUES_PER_STATEMENT)) {
    for (const { fileId, fingerprint } of await db.findBy(SampleRecord, { fingerprint: In(some) })) {
      if (fileId !== own.id) sharedBy.set(fileId, (sharedBy.get(fileId) ?? new Set<number>()).add(fingerprint));
    }
  }
  const files: FileRecord[] = [];
  for (const ids of inParts([...sharedBy.keys()], VALUES_PER_STATEMENT)) {
    files.push(...(await db.findBy(FileRecord, { id: In(ids), triggerId: own.triggerId })));
  }
  return files.map((file) => ({
    file,
    isRepeat: repeats(samples, own.rowCount, { rows: file.rowCount, shared: sharedBy.get(file.id)! }),
    isAtEnds: overlapsAtEnds(samples, sharedBy.get(file.id)!),
  }));
}

/** By its samples, a row that was taken is known in whatever file it comes again. */
export async function addSamples(db: EntityManager, fileId: string, samples: RowSamples): Promise<void> {
  const records = [...samples.rows, ...samples.stretches, ...samples.ends].map((fingerprint) => ({
    fingerprint,
    fileId,
  }));
  await insertNew(db, SampleRecord, records);
}
