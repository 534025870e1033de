import Sqlite from 'better-sqlite3';
import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, NotFoundError } from '#platform/errors';
import type { Cell } from '#rows/cell';
import { Database, exactNumber, jsonCell, Replaced, type Open, type Owner, type Selection } from '../driver/database';
import type { ColumnKind, ForeignKey, Insertion, Intent, TableSchema, Update, Value, Writer } from '../driver/tables';
import type { Stamp } from '../driver/loaded-rows';
import type { Restoration } from '../driver/undo-log';
import { describe, foreignKeys, kindOf } from './catalog';
import { Connection, numbered, ROWS_PER_SLICE } from './connection';
import { InsertWriter } from './insert-writer';
import { hasUpdated, restore } from './restore';
import { UpdateWriter } from './update-writer';

/** The loads under way in this process. Only the operating system can take a file's lock from another process. */
const owners = new Map<string, { attempt: number; connection: Connection }>();

export const open: Open = async (file, { access, locate, complain, signal, onWait }) => {
  try {
    const path = locate(file);
    const exists = existsSync(path);
    if (!exists && (access === 'read' || access === 'write')) throw new NotFoundError(`${path} does not exist.`);
    if (!existsSync(dirname(path))) throw new Error(`the folder ${dirname(path)} does not exist.`);
    // A transaction makes a journal beside the file.
    if (access === 'check')
      for (const it of exists ? [path, dirname(path)] : [dirname(path)]) accessSync(it, constants.W_OK);
    const sqlite = new Sqlite(exists || access === 'create' ? path : ':memory:', { timeout: 0 });
    return new SqliteDatabase(new Connection(sqlite, complain, signal, onWait));
  } catch (error) {
    const refusal = complain(messageOf(error));
    throw error instanceof NotFoundError ? new NotFoundError(refusal.message) : refusal;
  }
};

class SqliteDatabase extends Database {
  private cursor?: Iterator<unknown>;

  constructor(private readonly connection: Connection) {
    super(connection);
  }

  async claim({ id, attempt }: Owner): Promise<void> {
    const rival = owners.get(id);
    if (rival && rival.attempt > attempt) throw new Replaced();
    if (rival && rival.attempt < attempt) rival.connection.close(new Replaced());
    owners.set(id, { attempt, connection: this.connection });
  }

  async begin(): Promise<void> {
    // The driver's default for a write-ahead log can lose the last commits with the power.
    await this.connection.execute('PRAGMA synchronous = FULL');
    await this.connection.execute('BEGIN IMMEDIATE');
  }

  /** The transaction holds the whole file. */
  async lock(): Promise<void> {}

  describe(table: string): Promise<TableSchema | undefined> {
    return describe(this.connection, table);
  }

  foreignKeys(): Promise<ForeignKey[]> {
    return foreignKeys(this.connection);
  }

  writer(insertion: Insertion): Writer {
    return new InsertWriter(this.connection, insertion);
  }

  updater(update: Update): Writer {
    return new UpdateWriter(this.connection, this.ledger.undo, update);
  }

  restore(restoration: Restoration): Promise<Value[][]> {
    return restore(this.connection, this.ledger.undo, restoration);
  }

  hasUpdated(step: Omit<Restoration, 'columns'>, stamp: Stamp): Promise<boolean> {
    return hasUpdated(this.connection, this.ledger.undo, step, stamp);
  }

  /** SQLite has no privileges, and opening the file has shown that it can be written. */
  async obstacles(intents: Intent[]): Promise<string[]> {
    const found: string[] = [];
    for (const { table } of intents) {
      if ((await this.describe(table))?.isView) found.push(`${table} is a view. Name the table behind it.`);
    }
    return found;
  }

  /** SQLite has no zone of its own. */
  async zoneAssumedFor(): Promise<undefined> {}

  async select(sql: string, values: string[]): Promise<Selection> {
    const { connection } = this;
    const { columns, cursor } = await connection.slice((sqlite) => {
      // This read takes the lock, so that the cursor, which cannot be asked twice, never finds the file busy.
      if (!sqlite.inTransaction) sqlite.exec('PRAGMA query_only = ON; BEGIN');
      sqlite.pragma('schema_version');
      const statement = sqlite.prepare<object, unknown[]>(sql);
      if (!statement.readonly || !statement.reader) throw new Error('a query must return rows and change nothing');
      return { columns: statement.columns(), cursor: statement.raw().safeIntegers().iterate(numbered(values)) };
    });
    this.cursor = cursor;
    const kinds = columns.map(({ type }) => kindOf(type ?? ''));
    async function* rows(): AsyncGenerator<Cell[][]> {
      for (let page; (page = await connection.slice(() => nextPage(cursor, kinds))).length > 0;) yield page;
    }
    const selected = kinds.map((kind, at) => (/BLOB/i.test(columns[at]!.type ?? '') ? 'hex_bytes' : kind));
    return { fields: columns.map(({ name }) => name), kinds: selected, rows: rows() };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const [id, { connection }] of owners) if (connection === this.connection) owners.delete(id);
    this.cursor?.return?.();
    this.connection.close();
  }
}

function nextPage(cursor: Iterator<unknown[]>, kinds: ColumnKind[]): Cell[][] {
  const page: Cell[][] = [];
  for (let next; page.length < ROWS_PER_SLICE && !(next = cursor.next()).done;)
    page.push(next.value.map((value, at) => cellOf(value, kinds[at]!)));
  return page;
}

function cellOf(value: unknown, kind: ColumnKind): Cell {
  if (kind === 'json' && typeof value === 'string' && isStructure(value)) return jsonCell(value);
  if (typeof value === 'bigint' || typeof value === 'number') return exactNumber(String(value));
  return Buffer.isBuffer(value) ? `\\x${value.toString('hex')}` : (value as string | null);
}

/** A column that is declared as JSON can hold any text. */
function isStructure(text: string): boolean {
  try {
    return /^[[{]/.test(text) && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}
