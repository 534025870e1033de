import type { Schema } from '#platform/store/schema';
import { DefinitionRecord } from './definition-record';
import { NotificationRecord } from './runs/notification';
import { GraphRecord, PrunedRecord, RequestRecord, RunRecord } from './runs/records';
import { TRIGGER_MIGRATIONS } from './triggers/migrations';
import { FileRecord, FiringRecord, SampleRecord, TriggerRecord } from './triggers/records';

export const SCHEDULER_SCHEMA: Schema = {
  name: 'scheduler',
  entities: [
    RunRecord,
    GraphRecord,
    RequestRecord,
    PrunedRecord,
    NotificationRecord,
    DefinitionRecord,
    TriggerRecord,
    FiringRecord,
    FileRecord,
    SampleRecord,
  ],
  migrations: {
    CreateScheduler1798600000000: `
    CREATE TABLE rowcall_runs (
      id text PRIMARY KEY,
      identity text UNIQUE,
      lineage text NOT NULL,
      name text NOT NULL,
      run_identifier text NOT NULL,
      input_name text NOT NULL,
      input_digest text NOT NULL,
      correlation_id text NOT NULL,
      dry_run boolean NOT NULL,
      pickup text NOT NULL,
      parent text NOT NULL,
      node text NOT NULL,
      parent_try integer NOT NULL,
      tries integer NOT NULL,
      owner text NOT NULL,
      state text NOT NULL,
      result text,
      stop_cause text NOT NULL,
      message text NOT NULL,
      lease_until bigint,
      created_at bigint NOT NULL,
      started_at bigint NOT NULL,
      ended_at bigint,
      started_by text NOT NULL,
      paused_by text NOT NULL,
      paused_until bigint,
      cancelled_by text NOT NULL,
      cancelled_nodes text NOT NULL,
      notify bytea,
      execution bytea,
      progress bytea,
      job bytea,
      plan bytea
    );
    CREATE INDEX rowcall_runs_by_parent ON rowcall_runs (parent, created_at, id);
    CREATE INDEX rowcall_runs_by_correlation ON rowcall_runs (correlation_id, created_at, id);
    CREATE INDEX rowcall_runs_by_name ON rowcall_runs (name, created_at, id);
    CREATE INDEX rowcall_runs_by_state ON rowcall_runs (state, created_at, id);
    CREATE INDEX rowcall_runs_by_lineage ON rowcall_runs (lineage, created_at);
    CREATE INDEX rowcall_runs_by_end ON rowcall_runs (parent, ended_at);
    CREATE TABLE rowcall_graphs (
      run text PRIMARY KEY,
      graph bytea NOT NULL
    );
    CREATE TABLE rowcall_pruned (
      identity text PRIMARY KEY,
      run text NOT NULL,
      state text NOT NULL
    );
    CREATE TABLE rowcall_notifications (
      id text PRIMARY KEY,
      run text NOT NULL,
      from_command boolean NOT NULL,
      attempts integer NOT NULL,
      due_at bigint NOT NULL,
      body text NOT NULL,
      notify bytea NOT NULL
    );
    CREATE TABLE rowcall_requests (
      id text PRIMARY KEY,
      run text NOT NULL
    );
    CREATE INDEX rowcall_requests_by_run ON rowcall_requests (run)`,
    NameKindsOfRuns1798700200000: `
    ALTER TABLE rowcall_runs ADD COLUMN kind text NOT NULL DEFAULT 'JOB';
    UPDATE rowcall_runs SET kind = 'WORKFLOW' WHERE progress IS NOT NULL`,
    KeepUnpreparedJobs1798700210000: `ALTER TABLE rowcall_runs ADD COLUMN unprepared_job bytea`,
    RememberEarlierTries1798801100000: `
    ALTER TABLE rowcall_runs ADD COLUMN earlier_millis bigint NOT NULL DEFAULT 0;
    ALTER TABLE rowcall_runs ADD COLUMN created_by text NOT NULL DEFAULT '';
    UPDATE rowcall_runs SET created_by = started_by WHERE tries = 1`,
    CountInterventions1798801370000: `
    ALTER TABLE rowcall_runs ADD COLUMN revision integer NOT NULL DEFAULT 0;
    ALTER TABLE rowcall_triggers ADD COLUMN times_switched integer NOT NULL DEFAULT 0`,
    // Nothing tells what the messages of older runs quote, so they count as quoting their jobs.
    MarkRunsThatQuoteJobs1798801900000: `ALTER TABLE rowcall_runs ADD COLUMN quotes_job boolean NOT NULL DEFAULT true`,
    ...TRIGGER_MIGRATIONS,
  },
};
