import type Sqlite from 'better-sqlite3';
import type { Failure } from '#rows/reject';
import { orDefault, quote } from '../driver/sql';
import { BLANK, type TableColumn, type Update, type Value, type Writer, type Written } from '../driver/tables';
import { ROWS_PER_STEP, subjectOf, type UndoLog } from '../driver/undo-log';
import { UPDATE_FAILURES } from '../driver/updates';
import { bindable, otherForm } from './affinity';
import type { Connection } from './connection';
import { failureOf } from './insert-writer';
import { toSaved } from './saved-values';

/** For each place `n` among a row's values: the value as `vn`, its other form as `on`, and whether it is blank as `bn`. */
type Bound = Record<string, unknown>;

/** Finds, updates and reads back one row at a time, which costs little in the same process. */
export class UpdateWriter implements Writer<Bound> {
  private readonly all: TableColumn[];
  /** The place of the first column that is written. */
  private readonly first: number;

  constructor(
    private readonly connection: Connection,
    private readonly undo: UndoLog,
    private readonly update: Update,
  ) {
    this.all = [...update.key, ...update.unchanged, ...update.columns];
    this.first = update.key.length + update.unchanged.length;
  }

  encode(values: Value[]): Bound {
    const bound: Bound = {};
    for (const [at, column] of this.all.entries()) {
      const value = values[at] === BLANK ? null : (values[at] ?? null);
      bound[`b${at}`] = Number(values[at] === BLANK);
      bound[`v${at}`] = at >= this.first || column.kind === 'real' ? bindable(value, column) : value;
      if (at < this.first) bound[`o${at}`] = otherForm(value, column);
    }
    return bound;
  }

  async write(rows: Bound[]): Promise<Written> {
    const { ebatch } = this.update;
    const written: Written = { rows: 0, refused: [] };
    const updateRow = await this.connection.slice((sqlite) => this.prepare(sqlite));
    // By key, since a key that comes again must start another step.
    const steps = [new Map<string, Value[]>()];
    await this.connection.forEach(rows, (row, index) => {
      const outcome = updateRow(row);
      if (!outcome) return;
      if ('code' in outcome) return void written.refused.push({ index, ...outcome });
      written.rows++;
      if (steps.at(-1)!.size === ROWS_PER_STEP || steps.at(-1)!.has(outcome.id)) steps.push(new Map());
      steps.at(-1)!.set(outcome.id, outcome.saved);
    });
    for (const step of ebatch ? steps.filter(({ size }) => size > 0) : []) {
      const values = [ebatch, subjectOf(this.update), step.size, JSON.stringify([...step.values()])];
      await this.connection.execute(`${this.undo.insert} VALUES ($1, $2, $3, $4)`, values);
    }
    return { ...written, updated: written.rows };
  }

  /** The result gives undefined for a row that has only blanks to write. */
  private prepare(sqlite: Sqlite.Database): (row: Bound) => Failure | { id: string; saved: Value[] } | undefined {
    const { key, unchanged, columns, onceAmong } = this.update;
    const table = quote(this.update.table.name);
    const where = key.map(({ name }, at) => `${quote(name)} IN ($v${at}, $o${at})`).join(' AND ');
    const tests = unchanged.map((column, at) => `WHEN ${hasValue(column, key.length + at)} IS NOT TRUE THEN ${at}`);
    const saved = [...key, ...columns].map(({ name }) => toSaved(quote(name))).join(', ');
    const find = sqlite
      .prepare<Bound, [changed: number | null, ...Value[]]>(
        `SELECT CASE ${tests.join(' ')} WHEN true THEN NULL END, ${saved} FROM ${table} WHERE ${where} LIMIT 2`,
      )
      .raw();
    sqlite.exec('CREATE TEMPORARY TABLE IF NOT EXISTS rowcall_seen (among, id, PRIMARY KEY (among, id)) WITHOUT ROWID');
    const note = sqlite.prepare('INSERT OR IGNORE INTO temp.rowcall_seen VALUES (?, ?)');
    const sets = columns.map((column, i) => {
      const [name, at] = [quote(column.name), this.first + i];
      return `${name} = iif($b${at}, ${name}, ${orDefault(`$v${at}`, column)})`;
    });
    // OR ABORT overrides a table's own conflict clause, which could drop or replace rows without a word.
    const change = sets.length > 0 && sqlite.prepare(`UPDATE OR ABORT ${table} SET ${sets.join(', ')} WHERE ${where}`);

    // Inside the load's transaction this is a savepoint, so a row that fails leaves nothing behind.
    const updateRow = sqlite.transaction((row: Bound) => {
      const [found, another] = find.all(row);
      if (!found) return UPDATE_FAILURES.notFound;
      if (another) return UPDATE_FAILURES.ambiguous;
      const [changed, ...before] = found;
      const id = JSON.stringify(before.slice(0, key.length));
      if (onceAmong && note.run(onceAmong, id).changes === 0) return UPDATE_FAILURES.repeated;
      if (changed !== null) return UPDATE_FAILURES.changed(unchanged[changed]!.name);
      if (!change) return { id, saved: before };
      const blanks = columns.map((_, i) => row[`b${this.first + i}`]);
      if (blanks.every(Boolean)) return undefined;
      if (change.run(row).changes === 0) return UPDATE_FAILURES.vetoed;
      // A trigger may have changed what was written.
      const after = (find.get(row) ?? found).slice(1) as Value[];
      return {
        id,
        saved: [...before, ...blanks.map((isBlank, i) => (isBlank ? before : after)[key.length + i] ?? null)],
      };
    });
    return (row) => {
      try {
        return updateRow(row);
      } catch (error) {
        return failureOf(error, find);
      }
    };
  }
}

/** SQLite keeps times and JSON as they were spelled, so those are also compared by what they mean. */
function hasValue({ name, kind }: TableColumn, at: number): string {
  const [column, value] = [quote(name), `$v${at}`];
  const isTime = kind === 'date' || kind === 'timestamp' || kind === 'instant';
  const sameJson = `iif(json_valid(${column}) AND json_valid(${value}), json(${column}) = json(${value}), false)`;
  const sameMeaning = isTime ? `julianday(${column}) = julianday(${value})` : kind === 'json' ? sameJson : 'false';
  return `iif($b${at}, coalesce(${column}, '') = '', ${column} IS ${value} OR ${column} IS $o${at} OR ${sameMeaning})`;
}
