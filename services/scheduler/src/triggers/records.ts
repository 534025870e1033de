import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Precedent } from '#contracts/dataset';
import type { Firing_State, WatchedFile_State } from '#contracts/definition';
import { Job } from '#contracts/job';
import { Trigger } from '#contracts/trigger';
import { BINARY, FreeTextColumn, MessageColumn } from '#platform/store/schema';

@Entity('rowcall_triggers')
export class TriggerRecord {
  /** The same each time its definition is applied. */
  @PrimaryColumn() id!: string;
  @Column() definition!: string;
  /** Its place in `triggers`. Null once it is no longer there: the row stays, with what it took, in case it returns. */
  @Column({ type: Number, nullable: true }) place!: number | null;
  @MessageColumn(Trigger) spec!: Trigger;
  @Column({ type: Boolean }) enabled = true;
  /** Grows with each change to it or its files. A change is refused if it was decided at an older one. */
  @Column({ type: Number }) revision = 0;
  /** A schedule's next time. For a folder, when it was fired by hand, until that is done. */
  @Column({ type: Number, nullable: true }) dueAt!: number | null;
  @Column({ type: Number, nullable: true }) lastSuccessAt: number | null = null;
  @FreeTextColumn() problem: string = '';
  /** How often it has been enabled or disabled. */
  @Column({ type: Number }) timesSwitched = 0;
  /** How often it has been fired by hand, and who did so last. */
  @Column({ type: Number }) timesFired = 0;
  @Column({ type: String }) firedBy = '';
  /** The id of the latest request that fired it or reloaded a file, which may come again. */
  @FreeTextColumn() lastRequest: string = '';
}

export function nameOf({ definition, place }: TriggerRecord): string {
  return place === null ? definition : `${definition}/${place}`;
}

export function isRepeat({ lastRequest }: TriggerRecord, requestId: string): boolean {
  return requestId !== '' && requestId === lastRequest;
}

@Entity('rowcall_firings')
export class FiringRecord {
  @PrimaryColumn() id!: string;
  @Column() triggerId!: string;
  @Column() scheduledAt!: number;
  @Column({ type: String }) state!: Firing_State;
  @FreeTextColumn() message: string = '';
  /** Empty unless its trigger was fired by hand. */
  @Column({ type: String }) firedBy = '';
  /** How many submissions are known to have failed. The request id changes with it, and only with it. */
  @Column({ type: Number }) failures = 0;
  /** How often it has been put off, which lengthens the next wait. */
  @Column({ type: Number }) delays = 0;
  @Column({ type: Number, nullable: true }) retryAt: number | null = null;
  @Column({ type: String }) run = '';
  /** The trigger's when this first started, or 0. It is part of the run's identity, so it must not move. */
  @Column({ type: Number, nullable: true }) lastSuccessAt: number | null = null;
  /** The parameters and variables under which rows have succeeded. With others, a new run would call those again. */
  @MessageColumn(Job) identity: Job | null = null;

  /** The rest is for a folder. */
  @Column({ type: String, nullable: true }) fileId: string | null = null;
  @Column({ type: String }) path = '';
  @Column({ type: String }) dataset = '';
  @Column({ type: Number }) rowCount = 0;
  /** Where its rows start and how many there were at first, so that they can be read again after a correction. */
  @Column({ type: BINARY, nullable: true }) startCursor: Buffer | null = null;
  @Column({ type: Number }) rowLimit = 0;
  /** The file's times when its rows were first read. Like all variables, they are part of the run's identity. */
  @Column({ type: Number, nullable: true }) fileWrittenAt: number | null = null;
  @Column({ type: Number, nullable: true }) fileCreatedAt: number | null = null;
  /** Once it has completed, the numbers of the batches that its run loaded into. A reload of its file clears them. */
  @Column({ type: String }) batches = '';
}

export function newFiring(
  firing: Pick<FiringRecord, 'id' | 'triggerId' | 'scheduledAt'> & Partial<FiringRecord>,
): FiringRecord {
  return Object.assign(new FiringRecord(), { state: 'WAITING' }, firing);
}

/** The content of a file, which keeps its row when it is renamed and gets a new one when it is replaced. */
@Entity('rowcall_watched_files')
export class FileRecord {
  @PrimaryColumn() id!: string;
  @Column() triggerId!: string;
  @Column() path!: string;
  /** When it was no longer at that path. */
  @Column({ type: Number, nullable: true }) goneAt: number | null = null;
  /** The version that has been dealt with. Empty asks for another look. */
  @Column({ type: String }) version = '';
  @Column({ type: String }) state: WatchedFile_State = 'WAITING';
  @FreeTextColumn() message: string = '';
  /** Whether to look again once it has been still for `settleLastLine`. */
  @Column({ type: Boolean }) lastLineWaits = false;
  /** Whether it was followed to a name that the pattern does not match. */
  @Column({ type: Boolean }) followed = false;
  /** Whether it is to be taken even if it repeats another file. */
  @Column({ type: Boolean }) released = false;

  /** Null until rows have been taken. */
  @Column({ type: BINARY, nullable: true }) endCursor: Buffer | null = null;
  @Column({ type: String }) fingerprint = '';
  @Column({ type: Number }) rowCount = 0;
  /** False for a file that was taken before samples were kept, until it has some. */
  @Column({ type: Boolean }) sampled = true;
  /** What the runs of its rows have reported. */
  @Column('simple-json') precedents: Precedent[] = [];
  /** The one that took its latest rows. */
  @Column({ type: String, nullable: true }) firingId: string | null = null;
}

/** The fingerprint of a row, or of a stretch of rows, that was taken from a file. */
@Entity('rowcall_row_samples')
export class SampleRecord {
  @PrimaryColumn() fingerprint!: number;
  @PrimaryColumn() fileId!: string;
}
