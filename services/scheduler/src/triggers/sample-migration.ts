import { SqlMigration } from '#platform/store/schema';

export class SampleWatchedRows1798700160000 extends SqlMigration {
  // The last statement clears the batches of firings whose file has been reloaded since, as a reload now does itself.
  protected readonly sql = `
    CREATE TABLE rowcall_row_samples (
      fingerprint bigint NOT NULL,
      file_id text NOT NULL,
      PRIMARY KEY (fingerprint, file_id)
    );
    ALTER TABLE rowcall_watched_files ADD COLUMN sampled boolean NOT NULL DEFAULT false;
    UPDATE rowcall_firings SET batches = '' WHERE id IN (
      SELECT id FROM (
        SELECT it.id, f.row_count AS taken,
          sum(it.row_count) OVER (PARTITION BY it.file_id ORDER BY it.scheduled_at DESC) - it.row_count AS later
        FROM rowcall_firings it JOIN rowcall_watched_files f ON f.id = it.file_id
      ) counted WHERE later >= taken)`;
}
