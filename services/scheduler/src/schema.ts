import { SqlMigration, type Schema } from '#platform/store/schema';
import { RequestRecord, RunRecord } from './runs/records';

class CreateScheduler1798600000000 extends SqlMigration {
  protected readonly sql = `
    CREATE TABLE rowcall_runs (
      id text PRIMARY KEY,
      identity text UNIQUE,
      lineage text NOT NULL,
      name text NOT NULL,
      run_identifier text NOT NULL,
      input_name text NOT NULL,
      dry_run boolean NOT NULL,
      tries integer NOT NULL,
      owner text NOT NULL,
      state text NOT NULL,
      message text NOT NULL,
      lease_until bigint,
      created_at bigint NOT NULL,
      started_at bigint NOT NULL,
      ended_at bigint,
      execution bytea,
      job bytea,
      plan bytea
    );
    CREATE INDEX rowcall_runs_newest ON rowcall_runs (created_at, id);
    CREATE INDEX rowcall_runs_by_name ON rowcall_runs (name, created_at, id);
    CREATE INDEX rowcall_runs_by_state ON rowcall_runs (state, created_at, id);
    CREATE INDEX rowcall_runs_by_lineage ON rowcall_runs (lineage, created_at);
    CREATE TABLE rowcall_requests (
      id text PRIMARY KEY,
      run text NOT NULL
    );
    CREATE INDEX rowcall_requests_by_run ON rowcall_requests (run)`;
}

export const SCHEDULER_SCHEMA: Schema = {
  name: 'scheduler',
  entities: [RunRecord, RequestRecord],
  migrations: [CreateScheduler1798600000000],
};
