import { startLoopbackServer } from '../../../../../test/support/loopback-server';
import { closeTargets, open, prepare, send } from '../fixtures/targets';

afterEach(closeTargets);

/** Whether a row with this cell would be sent. Nothing is. */
async function isLetThrough(http, cell) {
  const target = await open({ http: { url: '{link}', ...http } }, ['link']);
  return target.prepare([{ number: 1, line: 2, cells: [cell] }]).unfit.length === 0;
}

test.each([
  ['shop.test', 'https://SHOP.test./a', true],
  ['shop.test', ' http://shop.test:8080 ', true],
  ['shop.test', 'https://api.shop.test/', false],
  ['*.shop.test', 'https://eu.api.shop.test/', true],
  ['*.shop.test', 'https://shop.test/', false],
  ['*.shop.test', 'https://workshop.test/', false],
  ['*.shop.test', 'https://a.shop.test.other.test/', false],
  ['*.shop.test', 'https://a.shop.test@other.test/', false],
  ['*.shop.test', 'https://other.test\\@a.shop.test/', false],
  ['*.shop.test', 'https://other.test/#.shop.test', false],
  ['shop.test', 'https://ann:pw@shop.test/', false],
  ['shop.test', 'https://shop.test/a\nb', false],
  ['shop.test', 'ftp://shop.test/', false],
  ['shop.test', '', false],
  ['shop.test:443', 'https://shop.test/', true],
  ['shop.test:443', 'https://shop.test:8443/', false],
  ['https://shop.test', 'http://shop.test/', false],
  ['*.bücher.test', 'https://a.xn--bcher-kva.test/', true],
  ['[::1]', 'http://[::1]:8080/', true],
  ['*', 'https://any.test/', true],
])('%s lets a row call "%s": %s', async (entry, link, expected) => {
  expect(await isLetThrough({ allowHosts: [entry] }, link)).toBe(expected);
});

test('a row cannot have credentials sent unencrypted, unless the job names the scheme', async () => {
  const headers = { 'x-client': 'abc' };

  expect(await isLetThrough({ headers, allowHosts: ['shop.test'] }, 'http://shop.test/')).toBe(false);
  expect(await isLetThrough({ headers, allowHosts: ['http://shop.test'] }, 'http://shop.test/')).toBe(true);
});

test('a column can give a part of the host, and nothing around it', async () => {
  const http = { url: 'https://{link}.shop.test/orders', allowHosts: ['*.shop.test'] };

  expect(prepare(await open({ http }, ['link']), 'acme').describe()).toContain('https://acme.shop.test/orders');
  for (const cell of ['a.shop.test/admin?', 'a@b', '']) expect(await isLetThrough(http, cell)).toBe(false);
});

test.each([
  [{ allowHosts: [] }, 'list the hosts that it may name in http.allowHosts'],
  [{ allowHosts: ['shop.test/orders'] }, 'is not a host'],
  [{ allowHosts: ['api*.shop.test'] }, 'is not a host'],
  [{ allowHosts: ['*'], headers: { 'x-client': 'abc' } }, 'credentials anywhere'],
  [{ allowHosts: ['shop.test'], url: 'https://{link}:pw@shop.test/' }, 'cannot give the user'],
])('%j is refused', async (http, message) => {
  await expect(isLetThrough(http, 'x')).rejects.toThrow(message);
});

test("a row's URL is sent as it is, with the rest of the template, and its host's 401 does not end the run", async () => {
  using api = await startLoopbackServer();
  const targetFor = (url) => open({ http: { url, query: { v: '2' }, allowHosts: ['127.0.0.1'] } }, ['link']);

  await send(await targetFor('{link}'), `${api.url}/a%2Fb c?sig=x%2By#top`);
  await send(await targetFor('{link}/lines?all'), `${api.url}/orders/7/?at=1`);

  expect(api.requests.map(({ url }) => url)).toEqual(['/a%2Fb%20c?sig=x%2By&v=2', '/orders/7/lines?all&at=1&v=2']);
  api.answer = () => [401];
  await expect(send(await targetFor('{link}'), api.url)).rejects.toMatchObject({ kind: 'forbidden', code: '401' });
});
