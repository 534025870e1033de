export const TRIGGER_MIGRATIONS = {
  CreateTriggers1798600100000: `
    CREATE TABLE rowcall_definitions (
      name text PRIMARY KEY,
      last_success_at bigint,
      definition bytea NOT NULL
    );
    CREATE TABLE rowcall_triggers (
      id text PRIMARY KEY,
      definition text NOT NULL,
      place integer,
      spec bytea NOT NULL,
      enabled boolean NOT NULL,
      revision bigint NOT NULL,
      due_at bigint,
      last_success_at bigint,
      problem text NOT NULL
    );
    CREATE TABLE rowcall_firings (
      id text PRIMARY KEY,
      trigger_id text NOT NULL,
      scheduled_at bigint NOT NULL,
      state text NOT NULL,
      message text NOT NULL,
      failures integer NOT NULL,
      delays integer NOT NULL,
      retry_at bigint,
      run text NOT NULL,
      last_success_at bigint,
      identity bytea,
      file_id text,
      path text NOT NULL,
      dataset text NOT NULL,
      row_count bigint NOT NULL,
      start_cursor bytea,
      row_limit bigint NOT NULL,
      file_written_at bigint,
      file_created_at bigint,
      batches text NOT NULL
    );
    CREATE INDEX rowcall_firings_newest ON rowcall_firings (trigger_id, scheduled_at, id);
    CREATE INDEX rowcall_firings_by_state ON rowcall_firings (state, retry_at);
    CREATE INDEX rowcall_firings_by_file ON rowcall_firings (file_id);
    CREATE TABLE rowcall_watched_files (
      id text PRIMARY KEY,
      trigger_id text NOT NULL,
      path text NOT NULL,
      gone_at bigint,
      version text NOT NULL,
      state text NOT NULL,
      message text NOT NULL,
      last_line_waits boolean NOT NULL,
      followed boolean NOT NULL,
      released boolean NOT NULL,
      end_cursor bytea,
      fingerprint text NOT NULL,
      row_count bigint NOT NULL,
      precedents text NOT NULL,
      firing_id text
    );
    CREATE INDEX rowcall_watched_files_by_path ON rowcall_watched_files (trigger_id, path);
    CREATE INDEX rowcall_watched_files_by_content ON rowcall_watched_files (trigger_id, fingerprint)`,
  // The last statement clears the batches of firings whose file has been reloaded since, as a reload now does itself.
  SampleWatchedRows1798700160000: `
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
      ) counted WHERE later >= taken)`,
  RecordFiringsByHand1798801000000: `
    ALTER TABLE rowcall_triggers ADD COLUMN times_fired integer NOT NULL DEFAULT 0;
    ALTER TABLE rowcall_triggers ADD COLUMN fired_by text NOT NULL DEFAULT '';
    ALTER TABLE rowcall_triggers ADD COLUMN last_request text NOT NULL DEFAULT '';
    ALTER TABLE rowcall_firings ADD COLUMN fired_by text NOT NULL DEFAULT ''`,
};
