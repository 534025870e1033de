import { isIPv4, SocketAddress } from 'node:net';

/** One end of a TCP connection. */
export type Endpoint = [address: string, port: number];

/** However they are spelled. An IPv4 address is the same as the IPv6 address that it maps to. */
export function isSameAddress(one: string, other: string): boolean {
  return asIpv6(one) === asIpv6(other);
}

function asIpv6(address: string): string {
  return new SocketAddress({ address: isIPv4(address) ? `::ffff:${address}` : address, family: 'ipv6' }).address;
}
