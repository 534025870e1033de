import { unescape } from 'node:querystring';
import { InvalidError, UnavailableError } from '#platform/errors';
import { MASK } from '#job/jobs/credentials';
import { sqlitePath } from '#job/jobs/databases';
import { secretValue } from '#job/templates/secret';
import { escapeTemplate, expandTemplate, parseTemplate } from '#job/templates/template';
import type { Access, Complain, Database, OnWait, Open, Owner } from './driver/database';
import { listedWaitOf, type Waiter } from './lock-waits';

export interface DatabaseAddress {
  /** A postgres:// URL or a SQLite file. A template, which may hold `{secret:NAME}`. */
  database: string;
  /** The job's key or the flag that gave it, which stands for it in messages. */
  where: string;
  variables: ReadonlyMap<string, string>;
  /** The real path of a SQLite file. It throws for one that a job may not use. */
  locate: (path: string) => string;
  /** Under which its waits for locks are listed, unless `connect` is given an `onWait`. */
  waiter?: Waiter;
}

/** For each database: how its addresses look, a parser that gives undefined for any other's, and its code. */
const DATABASES: [form: string, parse: (location: string) => string | undefined, () => Promise<{ open: Open }>][] = [
  [
    'a postgres:// URL',
    (location) => /^postgres(ql)?:\/\/.*/s.exec(location)?.[0],
    () => import('./postgres/postgres-database.js'),
  ],
  [
    'a SQLite file as sqlite:PATH or ending in .db, .sqlite or .sqlite3',
    sqlitePath,
    () => import('./sqlite/sqlite-database.js'),
  ],
];

const STORE_TABLES = ['rowcall_executor_migrations', 'rowcall_scheduler_migrations'];

/** A user's database is out of reach, which fails a run after some retries. The store's outages are waited out. */
export class DatabaseOutage extends UnavailableError {}

/** The signal ends the connection. An owner first ends that of an earlier one. @throws Replaced if there is a later one. */
export async function connect(
  address: DatabaseAddress,
  access: Access,
  signal: AbortSignal,
  {
    owner,
    onWait = address.waiter && listedWaitOf(address.waiter),
  }: { owner?: Owner; onWait?: OnWait | undefined } = {},
): Promise<Database> {
  signal.throwIfAborted();
  const { location, hidden } = expand(address);
  const complain: Complain = (problem, passing) => {
    const shown = hidden.reduce((text, secret) => text.replaceAll(secret, MASK), problem);
    return new (passing ? DatabaseOutage : InvalidError)(`${address.where}: ${shown}`);
  };

  const [, parse, load] = DATABASES.find(([, isOwn]) => isOwn(location)) ?? [];
  if (!parse || !load) throw complain(`give ${DATABASES.map(([form]) => form).join(', or ')}.`);
  const db = await (await load()).open(parse(location)!, { access, locate: address.locate, complain, signal, onWait });

  try {
    if (owner) await db.claim(owner);
    // A store is known by its content, since one database can have any number of addresses.
    for (const table of STORE_TABLES) {
      if (await db.describe(table)) throw complain("this is rowcall's own store. Use another database.");
    }
    return db;
  } catch (error) {
    await db[Symbol.asyncDispose]();
    throw error;
  }
}

function expand({ database, variables, where }: DatabaseAddress): { location: string; hidden: string[] } {
  const secrets: string[] = [];
  let location = '';
  for (const part of parts(database, where)) {
    if ('secret' in part) {
      const value = secretValue(part.secret);
      secrets.push(value);
      // As a password it may hold any character, the ones that structure a URL included.
      location += /^\w+:\/\/[^/@]*:$/.test(location) ? encodeURIComponent(value) : value;
    } else {
      location += expandTemplate('text' in part ? escapeTemplate(part.text) : `{${part.name}}`, variables, where);
    }
  }
  const passwords = [/^\w+:\/\/[^:/]*:(.+)@/, /[?&]password=([^&]+)/].flatMap((it) => it.exec(location)?.[1] ?? []);
  return { location, hidden: [...secrets, ...passwords, ...passwords.map((password) => unescape(password))] };
}

function parts(database: string, where: string): ReturnType<typeof parseTemplate> {
  try {
    return parseTemplate(database);
  } catch {
    // The parser's own message quotes the template, password and all.
    throw new InvalidError(`${where} has a { that is never closed. Write {{ for a brace.`);
  }
}
