// What the errors of pg, TypeORM, SQLite and the network mean. A message is matched only where there is no code or class.
import { getSystemErrorMap } from 'node:util';
import { QueryRunnerAlreadyReleasedError, QueryRunnerProviderAlreadyReleasedError } from 'typeorm';
import { codeOf, messageOf, UnavailableError } from './errors';

const NETWORK_CODES = new Set<unknown>(['ENOTFOUND', ...[...getSystemErrorMap().values()].map(([name]) => name)]);

// pg throws these as plain Errors.
const PG_CONNECTION_LOST = /^(Connection terminated|Client has encountered|Client was closed|timeout exceeded)/;
const PG_NO_TLS = 'The server does not support SSL connections';
// PgBouncer gives all its errors the code 08P01, both its outages and these, which no waiting will mend.
const PGBOUNCER_REFUSALS =
  /unsupported startup parameter|no such (database|user)|does not exist|authentication failed|login rejected|SSL required/;

const hasCode = (pattern: RegExp) => (error: unknown) => pattern.test(String(codeOf(error)));

/** Whether the same work may succeed on a new connection to PostgreSQL. */
export function isPassing(error: unknown): boolean {
  if (isPoolerRefusal(error)) return false;
  return (
    error instanceof UnavailableError ||
    // TypeORM releases a transaction's runner when its connection is lost.
    error instanceof QueryRunnerAlreadyReleasedError ||
    error instanceof QueryRunnerProviderAlreadyReleasedError ||
    isPassingState(error) ||
    NETWORK_CODES.has(codeOf(error)) ||
    (codeOf(error) === undefined && PG_CONNECTION_LOST.test(messageOf(error)))
  );
}

/** Lost connections, shutdowns, exhausted slots, deadlocks, and the timeouts for locks and for idle transactions. */
const isPassingState = hasCode(/^(08|57P|53300|40|55P03|25P03)/);
const isSqlState = hasCode(/^(\d[\dA-Z]|F0|HV|P0|XX)[\dA-Z]{3}$/);

function isPoolerRefusal(error: unknown): boolean {
  return codeOf(error) === '08P01' && PGBOUNCER_REFUSALS.test(messageOf(error));
}

/** The handshake failed or the user was not let in, either of which can depend on whether TLS was used. */
export function isLoginRefusal(error: unknown): boolean {
  return isSqlState(error) ? hasCode(/^28/)(error) || isPoolerRefusal(error) : !isPassing(error);
}

export function offersNoTls(error: unknown): boolean {
  return messageOf(error) === PG_NO_TLS;
}

/** A write reached a PostgreSQL standby. */
export const isReadOnly = hasCode(/^25006$/);

/** Another connection holds the SQLite file. */
export const isLocked = hasCode(/^SQLITE_BUSY/);

/** SQLite reports some full disks as failures to write. */
export const isDiskFull = hasCode(/^(53100$|SQLITE_(FULL|IOERR))/);

export const isUniqueViolation = hasCode(/^(23505$|SQLITE_CONSTRAINT_(UNIQUE|PRIMARYKEY|ROWID))/);

/**
 * The database refused a row and not the statement: bad data, a constraint, a trigger's error or a value that is too
 * large. Row security and views count too, since they rule out COPY and the rows must then be inserted.
 */
export const isRowRefusal = hasCode(/^(2[23]|P0|54000|0A000|42809|SQLITE_(CONSTRAINT|MISMATCH|TOOBIG))/);
