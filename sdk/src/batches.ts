import type { Connection } from './connection';
import type { Batch, ListBatchesRequest, RollbackResponse } from './generated/rowcall/v1/load';
import { checkOptions } from './options';

export type BatchFilter = Partial<Pick<ListBatchesRequest, 'ebatch' | 'eddFile' | 'runId' | 'limit'>>;

/** The batches that jobs have loaded. A `database` is written as in a job, and is reached by the server. */
export class Batches {
  constructor(private readonly connection: Connection) {}

  /** Newest first, and by default up to 100. */
  async list(database: string, filter: BatchFilter = {}): Promise<Batch[]> {
    checkOptions(filter, ['ebatch', 'eddFile', 'runId', 'limit']);
    return (await this.connection.call(() => this.connection.loads.listBatches({ ...filter, database }))).batches;
  }

  /**
   * Removes a batch's rows from all its tables in one transaction. It is safe to repeat. A dry run checks and counts,
   * and lists the loads. With `expectedRows`, nothing is removed unless the batch has just that many rows.
   * @throws BatchProcessorError with NOT_FOUND if there is no such batch, and FAILED_PRECONDITION if a row cannot go
   * or the count is another.
   */
  async rollback(
    database: string,
    ebatch: number,
    options: { dryRun?: boolean; expectedRows?: number } = {},
  ): Promise<RollbackResponse> {
    checkOptions(options, ['dryRun', 'expectedRows']);
    return this.connection.call(() => this.connection.loads.rollback({ ...options, database, ebatch }));
  }
}
