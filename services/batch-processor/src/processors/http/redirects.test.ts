import { startLoopbackServer } from '../../../../../test/support/loopback-server';
import { closeTargets, open, send } from '../fixtures/targets';

let api, other;

const redirectOnce = (status, location) => (request) => (request.url === '/old' ? [status, {}, { location }] : [200]);
const call = async (http) => send(await open({ http: { url: `${api.url}/old`, ...http } }, ['id']), '1');

beforeEach(async () => ([api, other] = [await startLoopbackServer(), await startLoopbackServer()]));
afterEach(async () => {
  await closeTargets();
  api.stop();
  other.stop();
});

test.each([
  ['GET', 301],
  ['GET', 302],
  ['GET', 303],
  ['POST', 307],
  ['PATCH', 308],
])('a %s follows a %d within the origin as the same request', async (method, status) => {
  api.answer = redirectOnce(status, 'new?page=2');

  await call({ method, headers: { 'x-client': 'abc' } });

  const [{ headers, body }, second] = api.requests;
  expect(second).toMatchObject({ method, url: '/new?page=2', headers, body });
});

test.each([
  ['POST', 301],
  ['POST', 302],
  ['POST', 303],
  ['DELETE', 302],
])('a %s that gets a %d may have taken effect, and goes no further', async (method, status) => {
  api.answer = redirectOnce(status, '/orders/7');

  await expect(call({ method })).rejects.toMatchObject({
    kind: 'unreadable',
    code: String(status),
    retryAfterMs: 'never',
    message: expect.stringMatching(`/orders/7.*accept: \\[${status}]`),
  });
  expect(api.requests).toHaveLength(1);
});

test('another origin is read only if it is allowed, and gets none of the headers', async () => {
  api.answer = redirectOnce(307, `${other.url}/file?signature=abc`);
  const headers = { 'x-client': 'abc', accept: 'text/csv' };
  const allowHosts = [`127.0.0.1:${other.port}`];

  await expect(call({ headers })).rejects.toThrow(/file\?…, which is another origin.*http.allowHosts/);
  await expect(call({ headers, allowHosts, method: 'POST' })).rejects.toThrow('another origin');
  expect(other.requests).toEqual([]);

  await call({ headers, allowHosts, url: `http://ann:hunter2@127.0.0.1:${api.port}/old` });
  expect(Object.keys(other.requests[0].headers).sort()).toEqual(['accept', 'connection', 'host', 'user-agent']);
  other.answer = () => [401];
  await expect(call({ allowHosts })).rejects.toMatchObject({ kind: 'refused', code: '401' });
});

test('a circle of redirects rejects its row', async () => {
  api.answer = redirectOnce(302, '/old');

  await expect(call({})).rejects.toMatchObject({ kind: 'refused', code: '302' });
  expect(api.requests).toHaveLength(11);
});
