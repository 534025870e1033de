import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { unescape } from 'node:querystring';
import { InvalidError } from '../errors';

/** The parameters of libpq that rowcall follows, each with the environment variable that gives its default. */
const PARAMETERS = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  options: 'PGOPTIONS',
  application_name: 'PGAPPNAME',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
  channel_binding: 'PGCHANNELBINDING',
  gssencmode: 'PGGSSENCMODE',
  sslmode: 'PGSSLMODE',
  sslnegotiation: 'PGSSLNEGOTIATION',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslpassword: '',
  ssl_min_protocol_version: 'PGSSLMINPROTOCOLVERSION',
  ssl_max_protocol_version: 'PGSSLMAXPROTOCOLVERSION',
};
/** These only tune a connection, which rowcall does for itself. */
const IGNORED =
  /^(keepalives\w*|tcp_user_timeout|client_encoding|fallback_application_name|sslcompression|sslsni|load_balance_hosts)$/;
const TLS_VERSIONS = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'] as const;
const CHOICES = {
  sslmode: ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'],
  sslnegotiation: ['postgres', 'direct'],
  channel_binding: ['disable', 'prefer', 'require'],
  gssencmode: ['disable', 'prefer'],
  target_session_attrs: ['any', 'read-write', 'read-only', 'primary', 'standby', 'prefer-standby'],
  ssl_min_protocol_version: TLS_VERSIONS,
  ssl_max_protocol_version: TLS_VERSIONS,
} as const;

const URL_PARTS = /^postgres(?:ql)?:\/\/(?:([^:/]*)(?::([^/]*))?@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s;
const HOST_AND_PORT = /^(?:\[(.*)\]|([^:]*))(?::(.*))?$/s;
const SOCKET_FOLDERS = ['/var/run/postgresql', '/tmp'];
// A password that breaks the URL's structure ends up in its other parts, so no message quotes those.
const ESCAPING = 'In a password, write / as %2F, @ as %40 and & as %26';

type Choices = { [Name in keyof typeof CHOICES]?: (typeof CHOICES)[Name][number] };
type Parameters = Choices & Partial<Record<Exclude<keyof typeof PARAMETERS, keyof Choices>, string>>;

export interface PostgresServer {
  /** What to connect to: a name, an IP address or the folder of a socket. */
  address: string;
  /** What its certificate must name. */
  name: string;
  port: number;
}

export interface PostgresUrl extends Parameters {
  /** In the order in which they are tried. */
  servers: PostgresServer[];
  user: string;
  sslmode: NonNullable<Choices['sslmode']>;
}

/** Reads a URL as psql does, with its defaults from the environment. pg's own reading differs in TLS above all. */
export function parsePostgresUrl(url: string, env = process.env): PostgresUrl {
  const defaults = Object.entries(PARAMETERS).map(([name, variable]) => [name, env[variable]]);
  const given = Object.fromEntries([...defaults, ...writtenIn(url)].filter(([, value]) => value)) as Parameters;
  for (const [name, choices] of Object.entries<readonly string[]>(CHOICES)) {
    const value = given[name as keyof Choices];
    if (value !== undefined && !choices.includes(value)) {
      throw new InvalidError(`${name} is "${value}". It can be ${choices.join(', ')}`);
    }
  }
  if (!/^-?\d+$/.test(given.connect_timeout ?? '0')) throw new InvalidError('connect_timeout must be whole seconds');

  const { sslrootcert, sslmode = sslrootcert === 'system' ? 'verify-full' : 'prefer' } = given;
  if (sslrootcert === 'system' && sslmode !== 'verify-full') {
    throw new InvalidError(`sslrootcert=system needs sslmode=verify-full, not ${sslmode}`);
  }
  if (given.sslnegotiation === 'direct' && !/^(require|verify)/.test(sslmode)) {
    throw new InvalidError(`sslnegotiation=direct needs sslmode=require or stronger, not ${sslmode}`);
  }
  return { ...given, sslmode, user: given.user ?? userInfo().username, servers: serversOf(given) };
}

function writtenIn(url: string): string[][] {
  const [, user = '', password = '', authority = '', dbname = '', query = ''] = URL_PARTS.exec(url) ?? [];
  const servers = authority.split(',').map((server) => HOST_AND_PORT.exec(server) ?? []);
  const host = servers.map(([, ipv6, name]) => ipv6 ?? name).join();
  const port = servers.map(([, , , number]) => number).join();
  const parameters = query.split('&').filter(Boolean).flatMap(parameter);
  return [...Object.entries({ user, password, host, port, dbname }), ...parameters].map((pair) =>
    pair.map((text) => unescape(text)),
  );
}

function parameter(text: string): string[][] {
  if (text === 'ssl=true') return [['sslmode', 'require']];
  const [, name, value = ''] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidError(`the URL has a parameter that is not NAME=VALUE. ${ESCAPING}`);
  if (IGNORED.test(name)) return [];
  if (!Object.hasOwn(PARAMETERS, name)) {
    throw new InvalidError(
      `the URL's parameter "${name}" is unknown. Remove it, or give a server setting as options=-c%20${name}%3DVALUE`,
    );
  }
  // To psql a + is no space, but most URL builders write one so, and no option starts with "-c+".
  return [[name, name === 'options' && value.startsWith('-c+') ? value.replaceAll('+', ' ') : value]];
}

function serversOf({ host = '', hostaddr = '', port = '' }: Parameters): PostgresServer[] {
  const [names = [], addresses = [], ports = []] = [host, hostaddr, port].map((list) => list.split(','));
  return Array.from({ length: Math.max(names.length, addresses.length) }, (_, i) => {
    const port = Number(ports[ports.length > 1 ? i : 0] || 5432);
    if (!Number.isInteger(port) || port < 1 || port > 65_535) {
      throw new InvalidError(`the URL's port is not a number from 1 to 65535. ${ESCAPING}`);
    }
    const address = addresses[i] || names[i] || localServer(port);
    return { address, name: names[i] || address, port };
  });
}

function localServer(port: number): string {
  return SOCKET_FOLDERS.find((folder) => existsSync(`${folder}/.s.PGSQL.${port}`)) ?? 'localhost';
}
