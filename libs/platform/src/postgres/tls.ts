import { existsSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { checkServerIdentity, type ConnectionOptions } from 'node:tls';
import { fileError } from '../files/file-error';
import type { PostgresServer, PostgresUrl } from './url';

/** Whether each try at a server uses TLS. */
const TRIES: Record<PostgresUrl['sslmode'], boolean[]> = {
  disable: [false],
  allow: [false, true],
  prefer: [true, false],
  require: [true],
  'verify-ca': [true],
  'verify-full': [true],
};

export function tlsTries({ sslmode }: PostgresUrl, { address }: PostgresServer): boolean[] {
  const isSocket = address.startsWith('/');
  return isSocket ? [false] : TRIES[sslmode];
}

/**
 * As in psql, the certificate's chain is checked in any mode if there is a file of roots, and its name only under
 * verify-full. The files are read for each connection, so that renewed ones need no restart.
 */
export function tlsOptions(url: PostgresUrl, { name }: PostgresServer): ConnectionOptions {
  const { sslmode, sslrootcert } = url;
  const ca = sslrootcert === 'system' ? undefined : optionalFile(sslrootcert, 'root.crt');
  // Anyone can get a certificate from the public roots, so they prove something only together with the name.
  const usesPublicRoots = sslmode === 'verify-full' && (sslrootcert ?? 'system') === 'system';
  if (!ca && sslmode.startsWith('verify') && !usesPublicRoots) {
    const problem = sslrootcert ? `${sslrootcert} does not exist` : 'sslrootcert is not set';
    throw new Error(`sslmode=${sslmode} needs a file of root certificates, and ${problem}`);
  }
  const cert = optionalFile(url.sslcert, 'postgresql.crt');
  return {
    ca,
    crl: ca && optionalFile(url.sslcrl, 'root.crl'),
    cert,
    key: cert && read(url.sslkey ?? usualPath('postgresql.key')),
    passphrase: url.sslpassword,
    minVersion: url.ssl_min_protocol_version,
    maxVersion: url.ssl_max_protocol_version,
    servername: isIP(name) ? undefined : name,
    rejectUnauthorized: ca !== undefined || usesPublicRoots,
    checkServerIdentity: (_, peer) => (sslmode === 'verify-full' ? checkServerIdentity(name, peer) : undefined),
  };
}

function optionalFile(given: string | undefined, usualName: string): Buffer | undefined {
  const path = given ?? usualPath(usualName);
  return existsSync(path) ? read(path) : undefined;
}

function usualPath(name: string): string {
  return join(homedir(), '.postgresql', name);
}

function read(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw fileError('read', path, error);
  }
}
