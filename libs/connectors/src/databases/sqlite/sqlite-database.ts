import Sqlite from 'better-sqlite3';
import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, NotFoundError } from '#platform/errors';
import type { Cell } from '#rows/cell';
import { exactNumber, quote, Replaced } from '../driver/database';
import type {
  Access,
  Complain,
  Database,
  Dialect,
  ForeignKey,
  Insertion,
  OnWait,
  Owner,
  Selection,
  TableSchema,
  Writer,
} from '../driver/database';
import { describe, foreignKeys, kindOf } from './catalog';
import { Connection, ROWS_PER_SLICE } from './connection';
import { InsertWriter } from './insert-writer';

const DELETES_PER_SLICE = 20_000;

/** The loads under way in this process. Only the operating system can take a file's lock from another process. */
const owners = new Map<string, { attempt: number; connection: Connection }>();

export class SqliteDatabase implements Database {
  readonly dialect: Dialect = {
    types: {
      text: 'TEXT',
      integer: 'INTEGER',
      real: 'REAL',
      // NUMERIC would round it to a double.
      decimal: 'TEXT',
      boolean: 'BOOLEAN',
      date: 'DATE',
      timestamp: 'DATETIME',
      instant: 'TIMESTAMPTZ',
      json: 'JSON',
    },
    serial: 'INTEGER PRIMARY KEY AUTOINCREMENT',
    // An integer primary key would make up a number for a row that lacks one.
    keyConstraint: 'UNIQUE',
    // A write transaction already excludes every other.
    forUpdate: '',
    rowId: ['_rowid_'],
    maxNameBytes: Infinity,
    nameKey: (name) => name.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase()),
    quoteTable: quote,
  };
  private cursor?: Iterator<unknown>;

  private constructor(private readonly connection: Connection) {}

  static open(
    locate: () => string,
    access: Access,
    complain: Complain,
    signal: AbortSignal,
    onWait?: OnWait,
  ): Database {
    try {
      const path = locate();
      const exists = existsSync(path);
      if (!exists && (access === 'read' || access === 'write')) throw new NotFoundError(`${path} does not exist.`);
      if (!existsSync(dirname(path))) throw new Error(`the folder ${dirname(path)} does not exist.`);
      if (access === 'check') accessSync(exists ? path : dirname(path), constants.W_OK);
      const sqlite = new Sqlite(exists || access === 'create' ? path : ':memory:', { timeout: 0 });
      return new SqliteDatabase(new Connection(sqlite, complain, signal, onWait));
    } catch (error) {
      const refusal = complain(messageOf(error));
      throw error instanceof NotFoundError ? new NotFoundError(refusal.message) : refusal;
    }
  }

  query<T>(sql: string, values: unknown[] = []): Promise<T[]> {
    return this.connection.slice((sqlite) => {
      const statement = sqlite.prepare(sql);
      if (statement.reader) return statement.all(numbered(values)) as T[];
      statement.run(numbered(values));
      return [];
    });
  }

  async ensure(statements: string[]): Promise<void> {
    await this.connection.slice((sqlite) => sqlite.transaction(() => sqlite.exec(statements.join(';'))).immediate());
  }

  async claim({ id, attempt }: Owner): Promise<void> {
    const rival = owners.get(id);
    if (rival && rival.attempt > attempt) throw new Replaced();
    if (rival && rival.attempt < attempt) rival.connection.close(new Replaced());
    owners.set(id, { attempt, connection: this.connection });
  }

  async begin(): Promise<void> {
    // The driver's default for a write-ahead log can lose the last commits with the power.
    await this.query('PRAGMA synchronous = FULL');
    await this.query('BEGIN IMMEDIATE');
  }

  /** The transaction holds the whole file. */
  async lock(): Promise<void> {}

  describe(table: string): Promise<TableSchema | undefined> {
    return describe(this, table);
  }

  foreignKeys(): Promise<ForeignKey[]> {
    return foreignKeys(this);
  }

  writer(insertion: Insertion): Writer {
    return new InsertWriter(this.connection, insertion);
  }

  async deleteWhere(table: string, column: string, value: number): Promise<void> {
    // A row may refer to one of an earlier slice.
    await this.query('PRAGMA defer_foreign_keys = ON');
    const sql = `DELETE FROM ${quote(table)} WHERE ${quote(column)} = ? LIMIT ${DELETES_PER_SLICE}`;
    while (await this.connection.slice((sqlite) => sqlite.prepare(sql).run(value).changes));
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
    async function* rows(): AsyncGenerator<Cell[][]> {
      for (let page; (page = await connection.slice(() => nextPage(cursor))).length > 0;) yield page;
    }
    return {
      fields: columns.map(({ name }) => name),
      kinds: columns.map(({ type }) => kindOf(type ?? '')),
      rows: rows(),
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const [id, { connection }] of owners) if (connection === this.connection) owners.delete(id);
    this.cursor?.return?.();
    this.connection.close();
  }
}

/** To SQLite, `$1` is a parameter whose name is 1. */
function numbered(values: unknown[]): object {
  return Object.fromEntries(values.map((value, i) => [i + 1, value]));
}

function nextPage(cursor: Iterator<unknown[]>): Cell[][] {
  const page: Cell[][] = [];
  for (let next; page.length < ROWS_PER_SLICE && !(next = cursor.next()).done;) page.push(next.value.map(cellOf));
  return page;
}

function cellOf(value: unknown): Cell {
  if (typeof value === 'bigint' || typeof value === 'number') return exactNumber(String(value));
  return Buffer.isBuffer(value) ? `\\x${value.toString('hex')}` : (value as string | null);
}
