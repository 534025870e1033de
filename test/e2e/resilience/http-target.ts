import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { text } from 'node:stream/consumers';

/**
 * A real HTTP service that logs its calls, whose `id` is the first number in the URL. `answer(call)` can be replaced
 * at any time. It may wait, and returns `{ status, headers, body }` or nothing for an ordinary reply.
 */
export async function startHttpTarget({ answer = () => undefined, tls } = {}) {
  const target = { answer, calls: [] };

  async function handle(request, response) {
    const { method, url, headers, socket } = request;
    const id = Number(/\d+/.exec(url)?.[0]);
    const attempt = target.calls.filter((call) => call.id === id).length + 1;
    const call = { id, attempt, key: headers['idempotency-key'], method, url, headers, at: performance.now() };
    target.calls.push(call);
    call.body = await text(request);
    const reply = (await target.answer({ ...call, hangUp: () => void socket.destroy() })) ?? {};
    const { status = 200, body = status === 200 ? { score: id * 10 } : '' } = reply;
    response.writeHead(status, { 'content-type': 'application/json', ...reply.headers });
    response.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  }

  const server = tls ? createSecureServer(tls, handle) : createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `${tls ? 'https://localhost' : 'http://127.0.0.1'}:${server.address().port}`;
  return Object.assign(target, {
    origin,
    http: { url: `${origin}/customers/{id}` },
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  });
}

/** For a call that is to time out. */
export const never = () => new Promise(() => {});
