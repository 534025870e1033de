import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { text } from 'node:stream/consumers';

/**
 * An HTTP server that logs its `requests`. `answer(request)` can be replaced at any time, and returns
 * `[status, body, headers]`, or nothing for an empty JSON object. With a `cert` and a `key` it speaks TLS.
 */
export async function startLoopbackServer(answer = () => {}, identity) {
  const server = identity ? createSecureServer(identity) : createServer();
  const service = { answer, requests: [] };
  server.on('request', async (incoming, response) => {
    const { method, url, headers, socket } = incoming;
    const request = { method, url, headers, socket, body: await text(incoming) };
    service.requests.push(request);
    const [status = 200, body = {}, more = {}] = (await service.answer(request)) ?? [];
    response.writeHead(status, { 'content-type': 'application/json', ...more }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const stop = () => server.close().closeAllConnections();
  const url = `${identity ? 'https' : 'http'}://127.0.0.1:${port}`;
  return Object.assign(service, { port, url, stop, [Symbol.dispose]: stop });
}
