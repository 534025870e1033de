import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { freePort } from './ports';
import { until } from './until';

const isInstalled = spawnSync('tinyproxy', ['-v']).status === 0;

export const describeWithProxy = isInstalled || process.env.CI ? describe : describe.skip;

/**
 * Starts Tinyproxy, which ends with the workspace. Through it, and only through it, every name under `.test` is this
 * machine. `requests()` gives the first line of each request that it got.
 */
export async function startProxy(work, ...settings) {
  const relay = await startRelay();
  const port = await freePort();
  const upstream = `Upstream http 127.0.0.1:${relay.address().port} ".test"`;
  work.write(
    `${port}.conf`,
    [`Port ${port}`, 'Listen 127.0.0.1', 'LogLevel Info', upstream, ...settings, ''].join('\n'),
  );
  const proxy = work.spawn('tinyproxy', '-d', '-c', `${port}.conf`);
  void proxy.ended.then(() => relay.close());
  await until('the proxy listens', () => proxy.stdout.includes('Accepting connections'));
  return {
    address: `127.0.0.1:${port}`,
    requests: () =>
      Array.from(proxy.stdout.matchAll(/Request \(file descriptor \d+\): (\S+ \S+)/g), ([, line]) => line),
  };
}

/** Stands in for a name server, by taking every request to the loopback port that it names. */
async function startRelay() {
  const relay = createServer((incoming, response) => {
    const { port, pathname, search } = new URL(incoming.url);
    const { method, headers } = incoming;
    const outgoing = request({ host: '127.0.0.1', port, path: pathname + search, method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(outgoing.on('error', () => response.destroy()));
  });
  relay.on('connect', ({ url }, client) => {
    const server = connect(Number(url.split(':')[1]), '127.0.0.1', () => client.write('HTTP/1.0 200 OK\r\n\r\n'));
    pipeline(client, server, client, () => {});
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  return relay;
}
