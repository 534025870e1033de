import childProcess from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { endianness, networkInterfaces } from 'node:os';
import { isFromOwnUser, ownerIn } from './system-user';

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

const hasLsof = process.env.CI || !childProcess.spawnSync('lsof', ['-v']).error;
const hasIpv6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === '::1'));

(hasLsof ? describe : describe.skip)('on a system that has lsof and no socket tables', () => {
  const NOBODY = 65_534;
  afterEach(() => jest.restoreAllMocks());

  /** The server's end of the connection that `call` makes to the port that it is given. */
  async function accepted(host, call) {
    const server = createServer().listen(0, host);
    await once(server, 'listening');
    call(server.address().port);
    const [socket] = await once(server, 'connection');
    server.close();
    return { socket, [Symbol.dispose]: () => socket.destroy() };
  }

  test.each([
    ['127.0.0.1', '127.0.0.1'],
    ...(hasIpv6
      ? [
          ['::1', '::1'],
          ['::ffff:127.0.0.1', '127.0.0.1'],
        ]
      : []),
  ])("the server's own user gets in at %s, and lsof runs once", async (address, host) => {
    const started = jest.spyOn(childProcess, 'execFile');
    using connection = await accepted(host, (port) => connect(port, address).resume());
    const ask = () => isFromOwnUser(connection.socket, 'darwin');
    expect([...(await Promise.all([ask(), ask()])), await ask()]).toEqual([true, true, true]);
    expect(started).toHaveBeenCalledTimes(1);
  });

  (process.getuid?.() === 0 ? test : test.skip)('another user is kept out, and lsof runs once', async () => {
    const started = jest.spyOn(childProcess, 'execFile');
    const client = (port) => `process.setuid(${NOBODY}); net.connect(${port}, '127.0.0.1').resume()`;
    using connection = await accepted('127.0.0.1', (port) =>
      childProcess.spawn(process.execPath, ['-e', client(port)]),
    );
    const ask = () => isFromOwnUser(connection.socket, 'darwin');
    expect([await ask(), await ask()]).toEqual([false, false]);
    expect(started).toHaveBeenCalledTimes(1);
  });

  test('a caller whose socket lsof does not list is kept out', async () => {
    let client;
    using connection = await accepted('127.0.0.1', (port) => (client = connect(port, '127.0.0.1')));
    connection.socket.allowHalfOpen = true;
    await once(client.destroy(), 'close');
    expect(await isFromOwnUser(connection.socket, 'darwin')).toBe(false);
  });
});
