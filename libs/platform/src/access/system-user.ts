import { readFile } from 'node:fs/promises';
import { isIPv4, type Socket, SocketAddress } from 'node:net';
import { endianness } from 'node:os';
import { codeOf } from '../errors';

/** A client's IPv6 socket can be connected to an IPv4 address, so both are searched whatever the server's family. */
const SOCKET_TABLES = ['/proc/net/tcp', '/proc/net/tcp6'];
/** The kernel writes a table a page at a time, and may skip a line when other sockets close meanwhile. */
const READINGS = 3;
const ROOT = 0;

const owners = new WeakMap<Socket, Promise<number | undefined>>();

/**
 * Whether the other end of a loopback connection belongs to this process's system user or to root. Only Linux says who
 * owns a socket, so elsewhere the answer is always yes.
 */
export async function isFromOwnUser(socket: Socket | undefined): Promise<boolean> {
  if (process.platform !== 'linux') return true;
  if (!socket) return false;
  if (!owners.has(socket)) owners.set(socket, ownerOfOtherEnd(socket));
  let owner;
  try {
    owner = await owners.get(socket);
  } finally {
    if (owner === undefined) owners.delete(socket);
  }
  return owner === ROOT || owner === process.geteuid!();
}

async function ownerOfOtherEnd({ localAddress, localPort, remoteAddress, remotePort }: Socket) {
  if (!remoteAddress || !localAddress || !remotePort || !localPort) return undefined;
  for (let reading = 0; reading < READINGS; reading++) {
    for (const table of SOCKET_TABLES) {
      const owner = ownerIn(await readTable(table), [remoteAddress, remotePort], [localAddress, localPort]);
      if (owner !== undefined) return owner;
    }
  }
  return undefined;
}

type Endpoint = [address: string, port: number];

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
  return asIpv6(address) === asIpv6(endpoint[0]);
}

function portSuffix([, port]: Endpoint): string {
  return `:${port.toString(16).toUpperCase().padStart(4, '0')}`;
}

function asIpv6(address: string): string {
  return new SocketAddress({ address: isIPv4(address) ? `::ffff:${address}` : address, family: 'ipv6' }).address;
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
