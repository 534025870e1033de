import { InvalidError } from '#platform/errors';
import { Columns } from '#rows/columns';
import { isNearMiss, listed } from '#rows/names';
import { emptyTextIsBlank } from '#rows/blanks';
import { EBATCH, ebatchColumn } from './ebatch';
import type { Database } from '#connectors/databases/driver/database';
import {
  BLANK,
  type Insertion,
  type Intent,
  type TableColumn,
  type TableSchema,
  type Update,
} from '#connectors/databases/driver/tables';
import { updatesRows, type Destination, type Load, type UpdateSettings } from './load';
import { UpdateSources, type UpdateSource } from './update-sources';
import type { UpdateRule } from './update-values';
import type { Filler } from './fillers';

export interface Assignment {
  column: TableColumn;
  source: Filler;
  /** Whether a text column gets NULL for empty text, as a column of any other kind does. */
  emptyIsNull: boolean;
  update?: UpdateRule;
}

/** How the rows of a destination fit its table. Making one checks every rule that needs no rows. */
export class Placement {
  /** For an update: its key, its unchanged columns, and then those that it writes. */
  readonly assignments: Assignment[] = [];
  /** The keys of replies that an update leaves out, because the table has no column for them. */
  readonly leftOut: string[] = [];
  /** Undefined if ebatch is off, and for an update. */
  readonly ebatch: TableColumn | undefined;
  /** As the table spells its columns. */
  readonly key: string[];
  private readonly unchanged: string[];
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
    this.ebatch = load.ebatch && !destination.update ? this.findEbatch() : undefined;
    this.key = destination.key.map((name) => this.columnNamed(name, `${destination.where}.key`).name);
    this.unchanged = (destination.update?.unchanged ?? []).map(
      (name) => this.columnNamed(name, `${destination.where}.unchanged`).name,
    );
    this.requireUniqueKey();
    if (destination.fields.length === 0) return;
    if (destination.update) {
      this.assignUpdate(destination.update, fillers);
    } else {
      for (const source of fillers) this.assign(source, fillers);
      this.requireFilled();
    }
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

  /** The update that finds rows by their key and changes the other columns that are filled. */
  asUpdate(ebatch: number | undefined): Update {
    const { schema: table, destination, filled, key } = this;
    if (!destination.update) {
      const columns = filled.filter(({ name }) => !key.includes(name));
      return {
        table,
        key: filled.filter((it) => !columns.includes(it)),
        unchanged: [],
        columns,
        onceAmong: undefined,
        ebatch,
      };
    }
    const [keyColumns, unchanged] = [filled.splice(0, key.length), filled.splice(0, this.unchanged.length)];
    // A null is to clear a column, so where it cannot, the row is refused and does not get the default.
    const columns = filled.map((column) => ({ ...column, fallback: null }));
    return { table, key: keyColumns, unchanged, columns, onceAmong: destination.where, ebatch };
  }

  get intent(): Intent {
    const { destination, key, unchanged } = this;
    const inserted = this.filled.length > 0 && this.ebatch ? [...this.filled, this.ebatch] : this.filled;
    const columns = this.asUpdate(undefined).columns.map(({ name }) => name);
    return {
      table: destination.table,
      key: updatesRows(destination) || this.onConflict ? key : [],
      inserts: destination.update ? undefined : inserted.map(({ name }) => name),
      updates: updatesRows(destination) ? { columns, reads: [...unchanged, ...columns] } : undefined,
    };
  }

  private assignUpdate(settings: UpdateSettings, fillers: Filler[]): void {
    const { load, destination, schema } = this;
    const sources = new UpdateSources(settings, fillers, (name) => this.find(name), `${destination.where}.fields`);
    const { query, timeZone } = load.source.input;
    const keepsTimes = query !== undefined && !timeZone;
    const emptyIsBlank = ({ from, uses }: UpdateSource): boolean =>
      from === 'reply' ? Boolean(settings.emptyIsUnset) : uses.length > 0 && emptyTextIsBlank(load.source.layout);

    const finders = [...this.key, ...this.unchanged].map((name, at): Assignment => {
      const [column, isKey] = [this.find(name)!, at < this.key.length];
      const source = isKey ? sources.ofKey(column) : sources.ofUnchanged(column);
      if (!source) {
        const known = settings.origins.filter(({ from }) => isKey || from !== 'reply').map((it) => it.name);
        throw new InvalidError(
          `${destination.where}.${isKey ? 'key' : 'unchanged'}: the rows have no "${name}". They have: ${listed([...new Set(known)])}.`,
        );
      }
      const update = { ifBlank: BLANK, emptyIsBlank: !isKey && emptyIsBlank(source), keepsTimes };
      return { column, source, emptyIsNull: true, update };
    });

    for (const source of sources.written) {
      const column = source.setting ? undefined : this.find(source.column);
      if (column && (this.key.includes(column.name) || column === ebatchColumn(schema))) continue;
      // An echo is never written, so it needs no column that could take it.
      if (source.echoes !== undefined && (!column || column.generated)) continue;
      if (settings.openEnded && !column) {
        this.leftOut.push(source.column);
        continue;
      }
      const assignment = this.assign(source, fillers);
      if (!assignment) continue;
      const isEmpty = load.blanks === 'AS_EMPTY' && assignment.column.kind === 'text';
      const ifBlank = load.blanks === 'AS_NULL' ? null : isEmpty ? '' : BLANK;
      Object.assign(assignment, {
        emptyIsNull: true,
        update: {
          ifBlank,
          emptyIsBlank: emptyIsBlank(source),
          emptyListIsBlank: source.from === 'reply' && settings.emptyIsUnset,
          unsetName: source.unsetName,
          echoes: sources.findsOtherRows ? undefined : source.echoes,
        },
      });
    }
    if (this.assignments.length === 0 && (!settings.openEnded || this.leftOut.length > 0)) {
      const offered = listed(sources.written.map(({ column }) => column));
      throw this.refusal(
        `would get nothing from this update, which has: ${offered}. Its columns are: ${this.columns.list}. ` +
          `Name what to write in ${destination.where}.fields, as in "PATH as COLUMN".`,
      );
    }
    this.assignments.unshift(...finders);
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
      (columns.length === key.length || this.destination.update !== undefined) &&
      columns.every((it) => key.includes(it));
    // A view has no indexes of its own, so there an update refuses each key that finds several rows.
    if (key.length === 0 || this.schema.uniqueKeys.some(isKey) || (this.schema.isView && this.destination.update))
      return;
    throw this.refusal(
      `does not keep its key unique. Make it so with: ${this.db.howToKeepUnique(this.destination.table, key)}`,
    );
  }

  private assign(source: Filler, all: Filler[]): Assignment | undefined {
    const column = source.setting ? this.columnNamed(source.column, source.setting) : this.find(source.column);
    const name = source.setting ?? `"${source.column}"`;
    // Only a job with no processor has its mapping for the table.
    const blank = this.destination.mapping ? `mapping: {${name}: ''} or ` : '';
    const wayOut = source.setting
      ? 'Remove that setting.'
      : `Leave it out with ${blank}${this.destination.where}.fields.`;
    if (!column) {
      if (all.some(({ setting, uses }) => setting && uses.includes(source.field!.index))) return undefined;
      const guess = this.columns.all.find((it) => isNearMiss(it.name, source.column))?.name ?? 'COLUMN';
      throw this.refusal(
        `has no place for ${name}. Its columns are: ${this.columns.list}. ` +
          `${wayOut} Or give it a place with mapping: {${guess}: ${name}}.`,
      );
    }
    if (column.generated) throw this.refusal(`generates "${column.name}" itself, so ${name} cannot fill it. ${wayOut}`);
    if (column === (this.destination.update ? ebatchColumn(this.schema) : this.ebatch))
      throw this.refusal(`gets the batch's number in ebatch, so ${name} cannot fill it. ${wayOut}`);
    const rival = this.assignments.find((it) => it.column === column)?.source;
    if (rival) {
      throw this.refusal(
        `would get "${column.name}" from both ${rival.setting ?? `"${rival.column}"`} and ${name}. ${wayOut}`,
      );
    }
    this.assignments.push({ column, source, emptyIsNull: this.hasBlanks(source) && this.wantsNull(column) });
    return this.assignments.at(-1);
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
