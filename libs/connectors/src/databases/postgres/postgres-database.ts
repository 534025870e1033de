import { Database, Replaced, type Open, type Owner, type Selection } from '../driver/database';
import type { LedgerUse } from '../driver/ledger';
import type { ForeignKey, Insertion, Intent, TableSchema, Update, Value, Writer } from '../driver/tables';
import type { Stamp } from '../driver/loaded-rows';
import type { Restoration } from '../driver/undo-log';
import { zoneAssumedFor } from './assumed-zone';
import { describe, FOREIGN_KEYS } from './catalog';
import { Connection } from './connection';
import { CopyWriter } from './copy-writer';
import { lockKey } from './dialect';
import { obstacles } from './obstacles';
import { hasUpdated, restore } from './restore';
import { select } from './select';
import { UpdateWriter } from './update-writer';

// Each statement must see what the holder of a lock committed, and a constraint must fail at its row, not at the end.
// Under these styles a value's text is exact, whatever the server's own settings.
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED; SET CONSTRAINTS ALL IMMEDIATE;
  SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3`;

export const open: Open = async (url, options) => new PostgresDatabase(await Connection.open(url, options));

class PostgresDatabase extends Database {
  constructor(private readonly connection: Connection) {
    super(connection);
  }

  /**
   * An owner shows its load and attempt in its application name, and only then looks for others, so of two that come
   * at once at least one sees the other. No timeout could do this: a client that is frozen inside COPY is not idle.
   */
  async claim({ id, attempt }: Owner): Promise<void> {
    const label = `rowcall load ${lockKey(id)} `;
    await this.connection.query(`SET application_name = '${label}${attempt}'`);
    const sessions = await this.connection.query<{ pid: number; name: string }>(
      'SELECT pid, application_name AS name FROM pg_stat_activity WHERE starts_with(application_name, $1)',
      [label],
    );
    for (const { pid, name } of sessions) {
      const theirs = Number(name.slice(label.length));
      if (theirs > attempt) throw new Replaced();
      if (theirs < attempt) await this.connection.query('SELECT pg_terminate_backend($1)', [pid]);
    }
  }

  async begin(): Promise<void> {
    await this.connection.query(BEGIN);
  }

  async lock(name: string): Promise<void> {
    await this.connection.query(`SELECT pg_advisory_xact_lock(${lockKey(name)})`);
  }

  describe(table: string): Promise<TableSchema | undefined> {
    return describe(this.connection, table);
  }

  foreignKeys(): Promise<ForeignKey[]> {
    return this.connection.query(FOREIGN_KEYS);
  }

  writer(insertion: Insertion): Writer {
    return new CopyWriter(this.connection, insertion);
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

  obstacles(intents: Intent[], use?: LedgerUse): Promise<string[]> {
    return obstacles(this.connection, this.ledger, intents, use);
  }

  select(sql: string, values: string[]): Promise<Selection> {
    return select(this.connection, sql, values);
  }

  zoneAssumedFor(sql: string, values: string[], index: number): Promise<string | undefined> {
    return zoneAssumedFor(this.connection, sql, values, index);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.connection.close();
  }
}
