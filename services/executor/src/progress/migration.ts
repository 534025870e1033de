import { SqlMigration } from '#platform/store/schema';

export class AddTimeline1798680000000 extends SqlMigration {
  protected readonly sql = 'ALTER TABLE rowcall_executions ADD COLUMN timeline bytea';
}
