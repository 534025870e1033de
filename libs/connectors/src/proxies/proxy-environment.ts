import { BlockList, isIP } from 'node:net';
import { parseProxy, type Proxy } from './proxy';

type Scheme = 'http' | 'https' | 'grpc';

/** The first of these that is set decides, in lower case before upper case. */
const VARIABLES: Record<Scheme, { proxy: string[]; exceptions: string[] }> = {
  http: { proxy: ['http_proxy', 'all_proxy'], exceptions: ['no_proxy'] },
  https: { proxy: ['https_proxy', 'all_proxy'], exceptions: ['no_proxy'] },
  grpc: { proxy: ['grpc_proxy', 'https_proxy', 'http_proxy', 'all_proxy'], exceptions: ['no_grpc_proxy', 'no_proxy'] },
};

/** To a proxy, these would mean its own machine. */
const THIS_MACHINE = ['localhost', '127.0.0.0/8', '::1', '0.0.0.0', '::'];

/** The proxy that the environment names for a server, if any. @throws InvalidError if it names something else. */
export function proxyFromEnvironment(scheme: Scheme, host: string, port: number): Proxy | undefined {
  const proxy = firstSet(VARIABLES[scheme].proxy);
  if (!proxy) return undefined;
  const exceptions = firstSet(VARIABLES[scheme].exceptions)?.value.split(/[\s,]+/) ?? [];
  const isDirect = [...THIS_MACHINE, ...exceptions].some((entry) => covers(entry, bare(host), port));
  return isDirect ? undefined : parseProxy(proxy.value, proxy.name);
}

/** The same, for an http or https URL. */
export function proxyForUrl({ protocol, hostname, port }: URL): Proxy | undefined {
  return protocol === 'https:'
    ? proxyFromEnvironment('https', hostname, Number(port || 443))
    : proxyFromEnvironment('http', hostname, Number(port || 80));
}

export function isThisMachine(host: string): boolean {
  return THIS_MACHINE.some((entry) => covers(entry, bare(host), 0));
}

function firstSet(names: string[]): { name: string; value: string } | undefined {
  return names
    .flatMap((name) => [name, name.toUpperCase()])
    .map((name) => ({ name, value: process.env[name]?.trim() ?? '' }))
    .find(({ value }) => value !== '');
}

/** An entry of `no_proxy` is `*`, a range of addresses, or an address or a domain with or without a port. */
function covers(entry: string, host: string, port: number): boolean {
  if (entry === '*') return true;
  const [, name = entry, onlyPort] = /^(\[.*]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  const [start = '', bits] = bare(name).split('/');
  if (isIP(start) || isIP(host)) return isInRange(host, start, bits);
  const domain = start.replace(/^\*?\./, '');
  return domain !== '' && (host === domain || host.endsWith(`.${domain}`));
}

function isInRange(address: string, start: string, bits: string | undefined): boolean {
  if (!isIP(address) || !isIP(start)) return false;
  const familyOf = (ip: string): 'ipv4' | 'ipv6' => (isIP(ip) === 4 ? 'ipv4' : 'ipv6');
  const width = isIP(start) === 4 ? 32 : 128;
  if (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= width)) return false;
  const range = new BlockList();
  range.addSubnet(start, Number(bits ?? width), familyOf(start));
  return range.check(address, familyOf(address));
}

/** Without the brackets of an IPv6 address, or the final dot of a name. */
function bare(host: string): string {
  return host.toLowerCase().replaceAll(/[[\]]|\.$/g, '');
}
