import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startLoopbackServer } from '../../../../test/support/loopback-server';
import { closeTargets, open, prepare, send } from '../processors/fixtures/targets';

let issuer, api, issued;

const issue = (more) => [200, { access_token: `token-number-${++issued}`, ...more }];
const sentTokens = () => api.requests.map(({ headers }) => Number(headers.authorization.split('-').at(-1)));
const later = (ms) => jest.spyOn(Date, 'now').mockReturnValue(Date.now() + ms);

function target(oauth2 = {}, job = {}) {
  const client = { tokenUrl: `${issuer.url}/token`, clientId: 'sync', clientSecret: 'open sesame', ...oauth2 };
  return open({ http: { url: `${api.url}/{id}` }, auth: { oauth2: client }, ...job }, ['id']);
}

beforeEach(async () => {
  issued = 0;
  [issuer, api] = [await startLoopbackServer(() => issue({ expires_in: '3600' })), await startLoopbackServer()];
});

afterEach(async () => {
  jest.restoreAllMocks();
  await closeTargets();
  issuer.stop();
  api.stop();
});

test('an issuer that wants the secret in the body gets it there from then on', async () => {
  issuer.answer = ({ body }) => (body.includes('client_secret=open+sesame') ? issue({ expires_in: 60 }) : [401]);
  const signedIn = await target({ audience: 'https://api.test/', scope: 'read write' });

  await send(signedIn, '1');
  later(60_000);
  await send(signedIn, '2');

  expect(sentTokens()).toEqual([1, 2]);
  expect(issuer.requests.map(({ headers }) => 'authorization' in headers)).toEqual([true, false, false]);
  expect(issuer.requests[0].body).toBe(
    'grant_type=client_credentials&scope=read+write&audience=https%3A%2F%2Fapi.test%2F',
  );
});

test('a retry that waited goes out with a new token, fetched with the secret as it is now', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'rowcall-'));
  using _ = { [Symbol.dispose]: () => rmSync(folder, { recursive: true }) };
  const file = (process.env.ROWCALL_SECRET_ROTATED_FILE = join(folder, 'secret'));
  writeFileSync(file, 'the-first');
  const call = prepare(await target({ clientSecret: '{secret:ROTATED}' }), '1');

  await call.send('key');
  writeFileSync(file, 'the-second');
  later(3_550_000);
  await call.send('key');

  expect(sentTokens()).toEqual([1, 2]);
  expect(atob(issuer.requests[1].headers.authorization.slice(6))).toBe('sync:the-second');
});

test('while the issuer is down, a token is used to its end, and after that no call is sent', async () => {
  const signedIn = await target();
  await send(signedIn, '1');
  issuer.answer = () => [503, {}, { 'retry-after': '7' }];

  later(3_550_000);
  await send(signedIn, '2');
  later(60_000);

  await expect(send(signedIn, '3')).rejects.toMatchObject({ kind: 'unsent', retryAfterMs: 7000 });
  issuer.stop();
  await expect(send(signedIn, '3')).rejects.toMatchObject({ kind: 'unsent', code: 'UNAVAILABLE' });
  expect(sentTokens()).toEqual([1, 1]);
});

test('a 403 gets a new token, until that has proved not to help', async () => {
  const signedIn = await target();
  api.answer = () => [403];
  const renewals = [];

  for (const id of ['1', '2', '3']) {
    const call = prepare(signedIn, id);
    await expect(call.send('key')).rejects.toMatchObject({ kind: 'forbidden' });
    renewals.push(await call.renewCredentials());
    if (renewals.at(-1)) await call.send('key').catch(() => {});
  }

  expect(renewals).toEqual([true, false, false]);
  expect(sentTokens()).toEqual([1, 2, 2, 2]);
});

test('neither the secret nor a long token shows where it is echoed', async () => {
  const token = `eyJ${'aB3-_x.'.repeat(1000)}z`;
  issuer.answer = ({ headers, body }) => [400, { error: 'bad', error_description: `${headers.authorization} ${body}` }];
  const signedIn = await target();
  const { message } = await send(signedIn, '1').catch((error) => error);
  expect(message).toMatch(/Basic \*\*\*.*client_secret=\*\*\*/);

  issuer.answer = () => [200, { access_token: token }];
  api.answer = ({ headers }) => [400, headers.authorization];
  await expect(send(signedIn, '1')).rejects.toThrow('"Bearer ***"');
});

test.each([
  [{ tokenUrl: 'login.test' }, {}, 'auth.oauth2.tokenUrl must be a URL'],
  [{ clientSecret: '' }, {}, 'auth.oauth2.clientSecret is missing.'],
  [{ clientSecret: '{secret:UNSET}' }, {}, 'Set ROWCALL_SECRET_UNSET'],
  [{ scope: '{id}' }, {}, 'auth.oauth2.scope has a placeholder that is not a variable'],
  [{}, { accept: ['401'] }, 'accept has 401'],
  [{}, { http: { url: 'http://127.0.0.1/{id}', headers: { Authorization: 'x' } } }, 'http.headers.Authorization'],
])('%j with %j is refused before any request', async (oauth2, job, message) => {
  await expect(target(oauth2, job)).rejects.toThrow(message);
});
