import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/**
 * A loopback TCP proxy to `proxy.upstream`, a port if there is one. `onRequest` and `onReply` see each chunk before it is passed on,
 * so one that calls `cut` loses that chunk.
 */
export async function startProxy(upstream) {
  const sockets = new Set();
  const cut = () => sockets.forEach((socket) => socket.destroy());
  let frozen = false;
  /** From now on connections are accepted and kept, and nothing gets through. */
  function freeze() {
    frozen = true;
    for (const socket of sockets) socket.unpipe();
  }
  const proxy = { upstream, cut, freeze, onRequest() {}, onReply() {} };

  function relay(from, to, look) {
    sockets.add(from.setNoDelay());
    from.on('data', look).pipe(to);
    from.on('error', () => to.destroy()).on('close', () => sockets.delete(from));
  }

  const server = createServer((client) => {
    if (!proxy.upstream) return client.destroy();
    if (frozen) return sockets.add(client.on('error', () => {}));
    const service = connect(proxy.upstream, '127.0.0.1');
    relay(client, service, (chunk) => proxy.onRequest(chunk));
    relay(service, client, (chunk) => proxy.onReply(chunk));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  function close() {
    server.close();
    cut();
  }
  return Object.assign(proxy, { port, address: `127.0.0.1:${port}`, close, [Symbol.dispose]: close });
}
