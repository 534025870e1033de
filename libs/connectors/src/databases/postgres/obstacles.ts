import { InvalidError } from '#platform/errors';
import type { Ledger, LedgerUse } from '../driver/ledger';
import { quote, quoteAll } from '../driver/sql';
import type { Intent } from '../driver/tables';
import { describe } from './catalog';
import type { Connection } from './connection';
import { quoteTable } from './dialect';

const SESSION = `
  SELECT quote_ident(current_user) AS role, quote_ident(current_database()) AS database,
    coalesce(current_schema(), 'public') AS schema, current_setting('transaction_read_only')::boolean AS "readOnly",
    pg_is_in_recovery() AS replica, has_database_privilege(current_database(), 'TEMPORARY') AS temporary`;
// By catalog and not by name, since naming a table fails for a role that may not use its schema.
const RELATION = `
  SELECT c.oid, format('%I.%I', nspname, relname) AS name, nspname AS schema, relkind AS kind,
    pg_relation_is_updatable(c.oid, true) AS events, row_security_active(c.oid) AS policies
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname || '.' || relname = $1`;
const LACKS = `
  SELECT CASE WHEN $2 = 'DELETE' THEN NOT has_table_privilege($1::oid, $2)
    WHEN cardinality($3::text[]) = 0 THEN NOT has_any_column_privilege($1::oid, $2)
    ELSE (SELECT NOT bool_and(has_column_privilege($1::oid, name, $2)) FROM unnest($3::text[]) name) END AS lacks`;
const CLOSED_SEQUENCES = `
  SELECT refobjid::regclass::text AS name FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
  JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid AND refclassid = 'pg_class'::regclass
  JOIN pg_sequence ON seqrelid = refobjid
  WHERE adrelid = $1 AND attname <> ALL ($2::text[]) AND NOT has_sequence_privilege(seqrelid, 'USAGE, UPDATE')`;
/** The bits of `pg_relation_is_updatable`. */
const EVENTS = { UPDATE: 4, INSERT: 8 };
const LEDGER_PRIVILEGES = {
  loads: ['SELECT', 'INSERT', 'DELETE'],
  ebatches: ['SELECT', 'INSERT', 'UPDATE'],
  undo: ['SELECT', 'INSERT', 'DELETE'],
};

interface Session {
  role: string;
  database: string;
  schema: string;
  readOnly: boolean;
  replica: boolean;
  temporary: boolean;
}

interface Relation {
  oid: number;
  name: string;
  schema: string;
  kind: string;
  events: number;
  policies: boolean;
}

/** See `Database.obstacles`. */
export async function obstacles(
  connection: Connection,
  ledger: Ledger,
  intents: Intent[],
  use?: LedgerUse,
): Promise<string[]> {
  const session = (await connection.query<Session>(SESSION))[0]!;
  if (session.replica) return ['It is a read-only replica. Connect to the primary.'];
  if (session.readOnly) return [`It is read-only for role ${session.role}, since default_transaction_read_only is on.`];
  const inspection = new Inspection(connection, session);
  for (const intent of intents) await inspection.ofTable(intent);
  for (const table of ['loads', 'ebatches', 'undo'] as const) {
    if (use && (table === 'loads' || use[table]))
      await inspection.ofOwnTable(ledger.tables[table], LEDGER_PRIVILEGES[table]);
  }
  return [...inspection.found];
}

class Inspection {
  readonly found = new Set<string>();

  constructor(
    private readonly connection: Connection,
    private readonly session: Session,
  ) {}

  async ofTable({ table, inserts, updates, key }: Intent): Promise<void> {
    const relation = await this.relation(table);
    if (!relation) return this.requireCreate(table, `to create table ${table}`);
    const { oid, name, kind, events, policies } = relation;
    const wanted = [...(inserts ? ['INSERT' as const] : []), ...(updates ? ['UPDATE' as const] : [])];
    const impossible = wanted.find((event) => !(events & EVENTS[event]));
    if (impossible) {
      const what = kind === 'v' ? 'a view' : kind === 'm' ? 'a materialized view' : 'a relation';
      this.found.add(`${name} is ${what} that takes no ${impossible}. Name the table behind it.`);
      return;
    }
    const before = this.found.size;
    const reads = [...key, ...(updates?.reads ?? [])];
    await this.requireOn(relation, {
      ...(reads.length > 0 && { SELECT: reads }),
      INSERT: inserts,
      UPDATE: updates?.columns,
    });
    for (const sequence of inserts?.length
      ? await this.connection.query<{ name: string }>(CLOSED_SEQUENCES, [oid, inserts])
      : []) {
      this.lacks('USAGE', `SEQUENCE ${sequence.name}`);
    }
    // Rows that COPY cannot write go through a temporary table.
    if (!this.session.temporary && (updates || key.length > 0 || kind === 'v' || policies)) {
      this.lacks('TEMPORARY', `DATABASE ${this.session.database}`);
    }
    if (kind !== 'v' || this.found.size > before) return;
    // Only planning a statement shows whether a view's columns, and the tables behind it, can be written.
    if (inserts?.length)
      await this.plan(name, `INSERT INTO ${name} (${quoteAll(inserts)}) VALUES (${inserts.map(() => 'NULL').join()})`);
    if (updates) await this.plan(name, `SELECT FROM ${name} FOR NO KEY UPDATE`);
    if (updates?.columns.length)
      await this.plan(name, `UPDATE ${name} SET ${updates.columns.map((it) => `${quote(it)} = ${quote(it)}`).join()}`);
  }

  async ofOwnTable(table: string, privileges: string[]): Promise<void> {
    const relation = await this.relation(table);
    if (relation) return this.requireOn(relation, Object.fromEntries(privileges.map((it) => [it, []])));
    const elsewhere = `To keep those in a schema of their own instead: CREATE SCHEMA rowcall AUTHORIZATION ${this.session.role};`;
    const isFirst = table === 'rowcall_loads' || !(await this.relation('rowcall_loads'));
    await this.requireCreate(table, "for rowcall's own tables", isFirst && !table.includes('.') ? ` ${elsewhere}` : '');
  }

  private async relation(table: string): Promise<Relation | undefined> {
    const schema = await describe(this.connection, table);
    return schema && (await this.connection.query<Relation>(RELATION, [schema.name]))[0];
  }

  /** Each privilege comes with the columns that it is needed for. */
  private async requireOn({ oid, name, schema }: Relation, needs: Record<string, string[] | undefined>): Promise<void> {
    await this.requireOnSchema(schema, 'USAGE');
    const missing: string[] = [];
    for (const [privilege, columns] of Object.entries(needs)) {
      const [answer] = columns ? await this.connection.query<{ lacks: boolean }>(LACKS, [oid, privilege, columns]) : [];
      if (answer?.lacks) missing.push(privilege);
    }
    if (missing.length > 0) this.lacks(missing.join(', '), name);
  }

  private requireCreate(table: string, purpose: string, advice = ''): Promise<void> {
    const schema = table.includes('.') ? table.split('.')[0]! : this.session.schema;
    return this.requireOnSchema(schema, 'CREATE', `, which it needs ${purpose}`, advice);
  }

  private async requireOnSchema(schema: string, privilege: string, purpose = '', advice = ''): Promise<void> {
    const sql =
      'SELECT quote_ident(nspname) AS name, has_schema_privilege(oid, $2) AS has FROM pg_namespace WHERE nspname = $1';
    const [found] = await this.connection.query<{ name: string; has: boolean }>(sql, [schema, privilege]);
    if (!found) this.found.add(`There is no schema ${quoteTable(schema)}.`);
    else if (!found.has) this.lacks(privilege, `SCHEMA ${found.name}`, purpose, advice);
  }

  private async plan(view: string, statement: string): Promise<void> {
    try {
      await this.connection.query(`EXPLAIN ${statement}`);
    } catch (error) {
      if (!(error instanceof InvalidError)) throw error;
      this.found.add(`The view ${view} cannot be written (${error.message.replace(/\.$/, '')}).`);
    }
  }

  private lacks(privilege: string, object: string, purpose = '', advice = ''): void {
    const { role } = this.session;
    const shown = object.replace(/^[A-Z]+ /, (kind) => kind.toLowerCase());
    this.found.add(
      `Role ${role} lacks ${privilege} on ${shown}${purpose}: GRANT ${privilege} ON ${object} TO ${role};${advice}`,
    );
  }
}
