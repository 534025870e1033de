import { endianness } from 'node:os';
import { ownerIn } from './system-user';

const line = (local, remote, uid, inode) =>
  `   7: ${local} ${remote} 01 00000000:00000000 00:00000000 00000000  ${uid}        0 ${inode} 1 0000000000000000 20 4 0 10 -1`;
const [IPV4, MAPPED, IPV6] = ['0100007F', '0000000000000000FFFF00000100007F', '00000000000000000000000001000000'];

(endianness() === 'LE' ? test : test.skip).each([
  ['an IPv4 socket', '127.0.0.1', line(`${IPV4}:C350`, `${IPV4}:1F90`, 1001, 42), 1001],
  ['an IPv6 socket', '::1', line(`${IPV6}:C350`, `${IPV6}:1F90`, 1001, 42), 1001],
  ['an IPv6 socket that speaks IPv4', '127.0.0.1', line(`${MAPPED}:C350`, `${MAPPED}:1F90`, 1001, 42), 1001],
  ['a socket that has been closed', '127.0.0.1', line(`${IPV4}:C350`, `${IPV4}:1F90`, 0, 0), undefined],
  ["the server's end", '127.0.0.1', line(`${IPV4}:1F90`, `${IPV4}:C350`, 0, 42), undefined],
  ['a socket to another port', '127.0.0.1', line(`${IPV4}:C350`, `${IPV4}:1F91`, 0, 42), undefined],
  ['a socket from another address', '127.0.0.1', line('0200007F:C350', `${IPV4}:1F90`, 0, 42), undefined],
])('the caller, given %s', (_, address, table, owner) => {
  expect(ownerIn(table, [address, 50_000], [address, 8080])).toBe(owner);
});
