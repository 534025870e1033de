import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { endianness } from 'node:os';
import { codeOf } from '../errors';
import { type Endpoint, isSameAddress } from './endpoint';
import { ownerByLsof } from './lsof';

/** A client's IPv6 socket can be connected to an IPv4 address, so both are searched whatever the server's family. */
const SOCKET_TABLES = ['/proc/net/tcp', '/proc/net/tcp6'];
/** The kernel writes a table a page at a time, and may skip a line when other sockets close meanwhile. */
const READINGS = 3;
const ROOT = 0;

const owners = new WeakMap<Socket, Promise<number | undefined>>();

/**
 * Whether the other end of a loopback connection belongs to this process's system user, or is known to be root's.
 * Windows is not asked, so there the answer is always yes.
 */
export async function isFromOwnUser(socket: Socket | undefined, platform = process.platform): Promise<boolean> {
  if (platform === 'win32') return true;
  if (!socket) return false;
  if (!owners.has(socket)) owners.set(socket, ownerOfOtherEnd(socket, platform));
  try {
    const owner = await owners.get(socket);
    // Another reading of the tables is cheap, and may find a line that was skipped.
    if (owner === undefined && platform === 'linux') owners.delete(socket);
    return owner === ROOT || owner === process.geteuid!();
  } catch (error) {
    owners.delete(socket);
    throw error;
  }
}

async function ownerOfOtherEnd({ localAddress, localPort, remoteAddress, remotePort }: Socket, platform: string) {
  if (!remoteAddress || !localAddress || !remotePort || !localPort) return undefined;
  const lookUp = platform === 'linux' ? ownerByTables : ownerByLsof;
  return lookUp([remoteAddress, remotePort], [localAddress, localPort]);
}

async function ownerByTables(from: Endpoint, to: Endpoint): Promise<number | undefined> {
  for (let reading = 0; reading < READINGS; reading++) {
    for (const table of SOCKET_TABLES) {
      const owner = ownerIn(await readTable(table), from, to);
      if (owner !== undefined) return owner;
    }
  }
  return undefined;
}

/** The user who has a socket open from one endpoint to another, according to a table in the format of /proc/net/tcp. */
export function ownerIn(table: string, from: Endpoint, to: Endpoint): number | undefined {
  for (const line of table.split('\n')) {
    if (!line.includes(portSuffix(from))) continue;
    const [, local = '', remote = '', , , , , uid, , inode] = line.trim().split(/\s+/);
    // A socket that its owner has closed has no inode, and may be listed as root's.
    if (inode !== '0' && spells(local, from) && spells(remote, to)) return Number(uid);
  }
  return undefined;
}

function spells(field: string, endpoint: Endpoint): boolean {
  if (!field.endsWith(portSuffix(endpoint))) return false;
  // An address is printed as 32-bit words in the machine's byte order.
  const bytes = Buffer.from(field.split(':')[0]!, 'hex');
  if (endianness() === 'LE') bytes.swap32();
  const address = bytes.length === 4 ? bytes.join('.') : bytes.toString('hex').match(/.{4}/g)!.join(':');
  return isSameAddress(address, endpoint[0]);
}

function portSuffix([, port]: Endpoint): string {
  return `:${port.toString(16).toUpperCase().padStart(4, '0')}`;
}

async function readTable(path: string): Promise<string> {
  try {
    return await readFile(path, 'latin1');
  } catch (error) {
    // A kernel without IPv6 has no table for it.
    if (codeOf(error) === 'ENOENT') return '';
    throw error;
  }
}
