import { InvalidError } from '#platform/errors';
import type { Database } from '#connectors/databases/driver/database';
import type { TableSchema } from '#connectors/databases/driver/tables';
import { keyText } from '../loading/look-up';

const ROWS_NAMED = 20;

/** Gives the rows that an ebatch has updated their old values back, its latest update first. */
export class Restoration {
  /** By table. `skipped` are the rows that have been changed or deleted since. */
  readonly counts = new Map<string, { restored: number; skipped: number }>();
  /** The first of those rows. */
  readonly named = new Set<string>();
  /** Whether some are of a view, which may only have stopped showing them. */
  skippedInView = false;

  constructor(
    private readonly db: Database,
    private readonly refusal: (reason: string) => Error,
  ) {}

  get skipped(): number {
    return [...this.counts.values()].reduce((sum, { skipped }) => sum + skipped, 0);
  }

  /** `tables` are those of the ebatch's that exist, and `updated` is how many rows its loads have updated. */
  async run(ebatch: number, tables: Map<string, TableSchema>, updated: number): Promise<void> {
    const steps = (await this.db.ledger.exists('undo')) ? await this.db.ledger.undo.stepsOf(ebatch) : [];
    if (steps.reduce((sum, { rows }) => sum + rows, 0) < updated) {
      throw this.refusal('the old values of the rows that it updated have been dropped');
    }
    for (const { step, table: name, key, columns, rows } of steps) {
      const table = tables.get(name);
      if (!table) continue;
      const restoration = { step, table, key: this.columnsOf(table, key), columns: this.columnsOf(table, columns) };
      const skipped = await this.db.restore(restoration).catch((error: unknown) => {
        if (!(error instanceof InvalidError)) throw error;
        throw this.refusal(`table ${name} does not take its old values back (${error.message.replace(/\.$/, '')})`);
      });
      const counts = this.counts.get(name) ?? { restored: 0, skipped: 0 };
      this.counts.set(name, {
        restored: counts.restored + rows - skipped.length,
        skipped: counts.skipped + skipped.length,
      });
      this.skippedInView ||= Boolean(table.isView) && skipped.length > 0;
      for (const values of skipped.toReversed())
        if (this.named.size < ROWS_NAMED) this.named.add(`${name} (${keyText(key, values)})`);
    }
  }

  private columnsOf(table: TableSchema, names: string[]): TableSchema['columns'] {
    return names.map((name) => {
      const column = table.columns.find((it) => it.name === name);
      if (column) return column;
      throw this.refusal(`table ${table.name} no longer has the column "${name}"`);
    });
  }
}
