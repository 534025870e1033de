import { SqlMigration } from '#platform/store/schema';

export class RecordFiringsByHand1798801000000 extends SqlMigration {
  protected readonly sql = `
    ALTER TABLE rowcall_triggers ADD COLUMN times_fired integer NOT NULL DEFAULT 0;
    ALTER TABLE rowcall_triggers ADD COLUMN fired_by text NOT NULL DEFAULT '';
    ALTER TABLE rowcall_triggers ADD COLUMN last_request text NOT NULL DEFAULT '';
    ALTER TABLE rowcall_firings ADD COLUMN fired_by text NOT NULL DEFAULT ''`;
}
