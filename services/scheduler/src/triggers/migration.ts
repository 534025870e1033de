import { SqlMigration } from '#platform/store/schema';

export class CreateTriggers1798600100000 extends SqlMigration {
  protected readonly sql = `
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
    CREATE INDEX rowcall_watched_files_by_content ON rowcall_watched_files (trigger_id, fingerprint)`;
}
