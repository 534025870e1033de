import type { Connection } from './connection';
import type { Batch, DropUndoResponse, ListBatchesRequest, RollbackResponse } from './generated/rowcall/v1/load';
import { checkOptions } from './options';

export type BatchFilter = Partial<Pick<ListBatchesRequest, 'ebatch' | 'eddFile' | 'runId' | 'limit'>>;

/** The batches that jobs have loaded. A `database` is written as in a job, and is reached by the server. */
export class Batches {
  constructor(/** @internal */ private readonly connection: Connection) {}

  /** Newest first, and by default up to 100. */
  async list(database: string, filter: BatchFilter = {}): Promise<Batch[]> {
    checkOptions(filter, ['ebatch', 'eddFile', 'runId', 'limit']);
    return (await this.connection.call(() => this.connection.loads.listBatches({ ...filter, database }))).batches;
  }

  /**
   * Restores what a batch updated and removes what it added, in one transaction. It is safe to repeat. A dry run checks
   * and counts, and lists the loads. With `expectedRows`, nothing changes unless the batch has just that many rows.
   * With `skipChanged`, updated rows that have been changed since are passed over, where they would stop it.
   * With `despiteSkips`, it goes ahead although a later batch has skipped rows that may be this one's.
   * @throws BatchProcessorError with NOT_FOUND if there is no such batch, and FAILED_PRECONDITION if a row cannot go
   * or the count is another.
   */
  async rollback(
    database: string,
    ebatch: number,
    options: { dryRun?: boolean; expectedRows?: number; skipChanged?: boolean; despiteSkips?: boolean } = {},
  ): Promise<RollbackResponse> {
    checkOptions(options, ['dryRun', 'expectedRows', 'skipChanged', 'despiteSkips']);
    return this.connection.call(() => this.connection.loads.rollback({ ...options, database, ebatch }));
  }

  /** Deletes the old values that one batch has kept, or all older ones. Those can then no longer be rolled back. */
  async dropUndo(database: string, which: { ebatch?: number; loadedBefore?: Date }): Promise<DropUndoResponse> {
    checkOptions(which, ['ebatch', 'loadedBefore']);
    return this.connection.call(() => this.connection.loads.dropUndo({ ...which, database }));
  }
}
