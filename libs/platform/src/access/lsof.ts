import { Status } from 'nice-grpc';
import { execFile } from 'node:child_process';
import { isIP } from 'node:net';
import { Refusal } from '../errors';
import { type Endpoint, isSameAddress } from './endpoint';

/** Where systems keep lsof. A server that cron or launchd has started may have few of these in its PATH. */
const FOLDERS = ['/usr/sbin', '/usr/bin', '/usr/local/sbin', '/usr/local/bin', '/usr/pkg/sbin'];
const TIMEOUT_MS = 10_000;

/**
 * The user who has a socket open from one endpoint to another. Unless this process is root's, lsof may see only the
 * sockets of its own user. @throws Refusal if lsof gives no answer.
 */
export async function ownerByLsof(from: Endpoint, to: Endpoint): Promise<number | undefined> {
  let user: number | undefined;
  // A line starts with its field's letter. A process's user (u) comes before the names (n) of its sockets.
  for (const line of (await socketsOnPort(from[1])).split('\n')) {
    if (line.startsWith('p')) user = undefined;
    if (/^u\d+$/.test(line)) user = Number(line.slice(1));
    const [, local = '', remote = ''] = /^n(\S+)->(\S+)/.exec(line) ?? [];
    if (spells(local, from) && spells(remote, to)) return user;
  }
  return undefined;
}

function spells(field: string, [address, port]: Endpoint): boolean {
  const [, host = '', digits] = /^\[?(.*?)\]?:(\d+)$/.exec(field) ?? [];
  // An IPv6 socket that speaks IPv4 may be printed as ::127.0.0.1.
  const printed = host.replace(/^::(?=\d+\.)/, '');
  return Number(digits) === port && isIP(printed) !== 0 && isSameAddress(printed, address);
}

function socketsOnPort(port: number): Promise<string> {
  // It looks up no names (-n, -P), waits for no file system (-b), and prints no warnings (-w).
  const flags = ['-n', '-P', '-b', '-w', `-iTCP:${port}`, '-Fun'];
  const env = { PATH: [...FOLDERS, process.env.PATH].filter(Boolean).join(':') };
  return new Promise((resolve, reject) => {
    execFile('lsof', flags, { env, timeout: TIMEOUT_MS }, (error, stdout, stderr) => {
      // It exits with 1, and says nothing, when no socket fits.
      if (!error || (error.code === 1 && (stdout || !stderr))) return resolve(stdout);
      const isMissing = error.code === 'ENOENT';
      const why = isMissing ? 'is not installed' : `failed (${stderr.split('\n')[0] || error.signal || error.code})`;
      const message = `This server cannot tell which system user is calling, because lsof ${why}. Use a token or a password.`;
      reject(new Refusal(isMissing ? Status.UNAUTHENTICATED : Status.UNAVAILABLE, message));
    });
  });
}
