import { InvalidError } from '#platform/errors';
import { Columns } from '#rows/columns';
import { isNearMiss, listed } from '#rows/names';
import { emptyTextIsBlank } from '#rows/blanks';
import { EBATCH, ebatchColumn } from './ebatch';
import type { Database } from '#connectors/databases/driver/database';
import type { Insertion, TableColumn, TableSchema } from '#connectors/databases/driver/tables';
import type { Destination, Load } from './load';
import type { Filler } from './fillers';

export interface Assignment {
  column: TableColumn;
  source: Filler;
  /** Whether a text column gets NULL for empty text, as a column of any other kind does. */
  emptyIsNull: boolean;
}

/** How the rows of a destination fit its table. Making one checks every rule that needs no rows. */
export class Placement {
  readonly assignments: Assignment[] = [];
  /** Undefined if ebatch is off. */
  readonly ebatch: TableColumn | undefined;
  /** As the table spells its columns. */
  readonly key: string[];
  private readonly columns: Columns;

  /** @throws InvalidError */
  constructor(
    private readonly load: Load,
    readonly destination: Destination,
    readonly schema: TableSchema,
    fillers: Filler[],
    private readonly db: Database,
  ) {
    this.columns = new Columns(schema.columns.map(({ name }) => name));
    this.ebatch = load.ebatch && this.findEbatch();
    this.key = destination.key.map((name) => this.columnNamed(name, `${destination.where}.key`).name);
    this.requireUniqueKey();
    if (destination.fields.length === 0) return;
    for (const source of fillers) this.assign(source, fillers);
    this.requireFilled();
  }

  /** In the order of the values that a row is converted to. */
  get filled(): TableColumn[] {
    return this.assignments.map(({ column }) => column);
  }

  get onConflict(): Insertion['onConflict'] {
    const { key, destination } = this;
    if (destination.onConflict === 'SKIP') return { key, overwrite: [] };
    const overwrite = this.filled.map(({ name }) => name).filter((name) => !key.includes(name));
    return destination.onConflict === 'UPDATE' ? { key, overwrite } : undefined;
  }

  private findEbatch(): TableColumn {
    const column = ebatchColumn(this.schema);
    if (column) return column;
    throw this.refusal(
      `has no ebatch column. Add it with: ${this.db.howToAddColumn(this.destination.table, EBATCH)} ` +
        'or turn ebatch off with ebatch: {eddFile: ""}.',
    );
  }

  private requireUniqueKey(): void {
    const { key } = this;
    const isKey = (columns: string[]): boolean =>
      columns.length === key.length && columns.every((it) => key.includes(it));
    if (key.length === 0 || this.schema.uniqueKeys.some(isKey)) return;
    throw this.refusal(
      `does not keep its key unique. Make it so with: ${this.db.howToKeepUnique(this.destination.table, key)}`,
    );
  }

  private assign(source: Filler, all: Filler[]): void {
    const column = source.setting ? this.columnNamed(source.column, source.setting) : this.find(source.column);
    const name = source.setting ?? `"${source.column}"`;
    const wayOut = source.setting ? 'Remove that setting.' : `Leave it out with ${this.destination.where}.fields.`;
    if (!column) {
      if (all.some(({ setting, uses }) => setting && uses.includes(source.field!.index))) return;
      const guess = this.columns.all.find((it) => isNearMiss(it.name, source.column))?.name ?? 'COLUMN';
      throw this.refusal(
        `has no place for ${name}. Its columns are: ${this.columns.list}. ` +
          `${wayOut} Or give it a place with mapping: {${guess}: ${name}}.`,
      );
    }
    if (column.generated) throw this.refusal(`generates "${column.name}" itself, so ${name} cannot fill it. ${wayOut}`);
    if (column === this.ebatch)
      throw this.refusal(`gets the batch's number in ebatch, so ${name} cannot fill it. ${wayOut}`);
    const rival = this.assignments.find((it) => it.column === column)?.source;
    if (rival) {
      throw this.refusal(
        `would get "${column.name}" from both ${rival.setting ?? `"${rival.column}"`} and ${name}. ${wayOut}`,
      );
    }
    this.assignments.push({ column, source, emptyIsNull: this.hasBlanks(source) && this.wantsNull(column) });
  }

  /** Whether empty text from this source stands for a cell that was left blank. */
  private hasBlanks({ uses }: Filler): boolean {
    const { source, copiedFields } = this.load;
    const isCell = (index: number): boolean => copiedFields?.includes(this.destination.fields[index]!) ?? true;
    return emptyTextIsBlank(source.layout) && uses.length > 0 && uses.every(isCell);
  }

  private wantsNull({ name, notNull }: TableColumn): boolean {
    const { blanks } = this.load;
    return blanks === 'AS_NULL' || (blanks !== 'AS_EMPTY' && !notNull && !this.key.includes(name));
  }

  private requireFilled(): void {
    for (const column of this.schema.columns) {
      if (column === this.ebatch || column.generated || this.assignments.some((it) => it.column === column)) continue;
      if (this.key.includes(column.name) || (column.notNull && !column.fallback)) {
        throw this.refusal(
          `needs a value for "${column.name}", and nothing fills it. The rows have: ${listed(this.destination.fields)}.`,
        );
      }
    }
  }

  private find(name: string): TableColumn | undefined {
    return this.schema.columns[this.columns.find(name, `${this.destination.where}.table`)?.index ?? -1];
  }

  private columnNamed(name: string, where: string): TableColumn {
    const column = this.find(name);
    if (column) return column;
    throw new InvalidError(
      `${where}: table "${this.destination.table}" has no column "${name}". It has: ${this.columns.list}.`,
    );
  }

  private refusal(problem: string): InvalidError {
    return new InvalidError(`${this.destination.where}.table: "${this.destination.table}" ${problem}`);
  }
}
