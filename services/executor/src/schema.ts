import type { Schema } from '#platform/store/schema';
import { SegmentRecord, BlockRecord, DatasetRecord } from './datasets/records';
import { ReplaceableFileRecord } from './delivery/records';
import { ExecutionRecord, PartitionRecord, PlanRecord } from './executions/records';
import { MarkRecord } from './executions/marks';

export const EXECUTOR_SCHEMA: Schema = {
  name: 'executor',
  entities: [
    DatasetRecord,
    BlockRecord,
    SegmentRecord,
    ExecutionRecord,
    PlanRecord,
    PartitionRecord,
    MarkRecord,
    ReplaceableFileRecord,
  ],
  migrations: {
    CreateExecutor1798600000000: {
      sql: `
    CREATE TABLE rowcall_datasets (
      id text PRIMARY KEY,
      kind text NOT NULL,
      name text NOT NULL,
      fields text NOT NULL,
      header boolean NOT NULL,
      open_ended boolean NOT NULL,
      routes text NOT NULL,
      digest text NOT NULL,
      ragged boolean NOT NULL,
      held boolean NOT NULL,
      touched_at bigint NOT NULL,
      layout bytea,
      settings bytea
    );
    CREATE TABLE rowcall_blocks (
      dataset text NOT NULL,
      first_row bigint NOT NULL,
      row_count integer NOT NULL,
      size integer NOT NULL,
      spans text NOT NULL,
      data bytea NOT NULL,
      PRIMARY KEY (dataset, first_row)
    );
    CREATE TABLE rowcall_script_batches (
      dataset text NOT NULL,
      first_row bigint NOT NULL,
      last_row bigint NOT NULL,
      status text NOT NULL,
      routes text NOT NULL,
      reason text NOT NULL,
      state text NOT NULL,
      drained text NOT NULL,
      PRIMARY KEY (dataset, first_row)
    );
    CREATE TABLE rowcall_executions (
      id text PRIMARY KEY,
      try integer NOT NULL,
      owner text NOT NULL,
      version bigint NOT NULL,
      state text NOT NULL,
      ending text,
      stop_cause text NOT NULL,
      outage boolean NOT NULL,
      message text NOT NULL,
      lease_until bigint,
      total bigint NOT NULL,
      succeeded bigint NOT NULL,
      rejected bigint NOT NULL,
      cancelled bigint NOT NULL,
      partitions integer NOT NULL,
      open_partitions integer NOT NULL,
      next_partition integer NOT NULL,
      active_partitions integer NOT NULL,
      max_parallel integer NOT NULL,
      queue text NOT NULL,
      next_permit_at double precision NOT NULL,
      deliveries integer NOT NULL,
      source_dataset text NOT NULL,
      input_dataset text NOT NULL,
      output_dataset text NOT NULL,
      rejects_dataset text NOT NULL,
      report bytea,
      timeline bytea
    );
    CREATE INDEX rowcall_executions_unfinished ON rowcall_executions (state, owner);
    CREATE TABLE rowcall_plans (
      execution text PRIMARY KEY,
      plan bytea NOT NULL
    );
    CREATE TABLE rowcall_partitions (
      execution text NOT NULL,
      position integer NOT NULL,
      claimed boolean NOT NULL,
      attempt integer NOT NULL,
      checkpoints integer NOT NULL,
      crashes integer NOT NULL,
      PRIMARY KEY (execution, position)
    )`,
      // The default compression takes longer than all else that storing a block does. Not every server has the other.
      postgresSql: `
    DO $$ BEGIN
      EXECUTE 'ALTER TABLE rowcall_blocks ALTER data SET COMPRESSION lz4';
    EXCEPTION WHEN feature_not_supported OR syntax_error THEN NULL;
    END $$`,
    },
    CountRefusals1798700000000: 'ALTER TABLE rowcall_executions ADD COLUMN refusals text',
    CountDeliveryCrashes1798700160000: `ALTER TABLE rowcall_executions ADD COLUMN delivery_crashes integer NOT NULL DEFAULT 0`,
    KeepLoadedResults1798700161000: `ALTER TABLE rowcall_executions ADD COLUMN loaded_dataset text NOT NULL DEFAULT ''`,
    MarkRowsAndWaits1798790000000: `
    CREATE TABLE rowcall_row_marks (
      execution text NOT NULL,
      history text NOT NULL,
      first_row bigint NOT NULL,
      mark text NOT NULL,
      last_row bigint NOT NULL,
      value text NOT NULL,
      PRIMARY KEY (execution, history, first_row, mark, last_row)
    );
    ALTER TABLE rowcall_executions ADD COLUMN waits text`,
    RememberReplaceableFiles1798790160000: `
    CREATE TABLE rowcall_replaceable_files (
      execution text NOT NULL,
      digest text NOT NULL,
      PRIMARY KEY (execution, digest)
    )`,
    PaceByCost1798790161000:
      'ALTER TABLE rowcall_executions ADD COLUMN cost_paid_until double precision NOT NULL DEFAULT 0',
    ViewInputsAndWithdrawResults1798795000000: `
    ALTER TABLE rowcall_datasets ADD COLUMN view_of text NOT NULL DEFAULT '';
    ALTER TABLE rowcall_datasets ADD COLUMN withdrawn text NOT NULL DEFAULT ''`,
    SummarizeBlocks1798796000000: 'ALTER TABLE rowcall_blocks ADD COLUMN summary text',
    StoreLongResults1798799000000: `
    ALTER TABLE rowcall_datasets ADD COLUMN part_of text NOT NULL DEFAULT '';
    CREATE INDEX rowcall_datasets_part_of ON rowcall_datasets (part_of)`,
    CountQueuedPartitions1798801371000: `
    ALTER TABLE rowcall_executions ADD COLUMN queued_partitions integer NOT NULL DEFAULT 0;
    UPDATE rowcall_executions SET queued_partitions =
      (SELECT count(*) FROM rowcall_partitions WHERE execution = rowcall_executions.id AND NOT claimed)
      WHERE state = 'RUNNING'`,
    KeepSpellingClues1798803700000: 'ALTER TABLE rowcall_datasets ADD COLUMN clues text',
  },
};
