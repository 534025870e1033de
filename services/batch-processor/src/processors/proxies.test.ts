import { ServerCredentials } from '@grpc/grpc-js';
import { generate } from 'selfsigned';
import { startLoopbackServer } from '../../../../test/support/loopback-server';
import { freePort } from '../../../../test/support/ports';
import { customers, startTarget } from '../../../../test/support/target';
import { describeWithProxy, startProxy } from '../../../../test/support/tinyproxy';
import { until } from '../../../../test/support/until';
import { Workspace } from '../../../../test/support/workspace';
import { closeTargets, open, send } from './fixtures/targets';

describeWithProxy('behind Tinyproxy', () => {
  let work, proxy, withLogin, identity;

  const call = async (http) => send(await open({ http: { method: 'POST', proxy: withLogin, ...http } }, ['id']), '1');
  const hasSeen = (line) => until(`the proxy logs ${line}`, () => proxy.requests().includes(line));

  beforeAll(async () => {
    work = new Workspace();
    proxy = await startProxy(work, 'BasicAuth ann hunter2-proxy');
    withLogin = `http://ann:hunter2-proxy@${proxy.address}`;
    const { cert, private: key } = await generate([{ name: 'commonName', value: 'api.test' }], {
      keyType: 'ec',
      algorithm: 'sha256',
      extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: 'api.test' }] }],
    });
    identity = { cert, key };
  });
  afterEach(closeTargets);
  afterAll(() => work.close());

  test('plain HTTP is forwarded, and the service gets no password of the proxy', async () => {
    using api = await startLoopbackServer();

    await call({ url: `${api.url}/{id}?a=b` });

    await hasSeen(`POST ${api.url}/1?a=b`);
    expect(api.requests[0]).toMatchObject({
      url: '/1?a=b',
      body: '{"id":"1"}',
      headers: { host: `127.0.0.1:${api.port}` },
    });
    expect(api.requests[0].headers).not.toHaveProperty('proxy-authorization');
  });

  test("HTTPS is tunnelled, and the service's certificate is checked", async () => {
    using api = await startLoopbackServer(undefined, identity);
    const tls = { ca: identity.cert };

    await call({ url: `https://api.test:${api.port}/{id}`, tls });

    await hasSeen(`CONNECT api.test:${api.port}`);
    await expect(call({ url: `https://other.test:${api.port}/{id}`, tls })).rejects.toMatchObject({
      kind: 'misconfigured',
    });
    expect(api.requests).toHaveLength(1);
  });

  test.each(['http', 'https'])('for %s, no row is blamed for what the proxy says', async (scheme) => {
    const url = `${scheme}://127.0.0.1:${await freePort()}/{id}`;
    const errorWith = (address) => call({ url, proxy: address }).catch(({ kind, message }) => `${kind}: ${message}`);

    expect(await errorWith(withLogin)).toMatch(/^unsent: The proxy .* cannot reach/);
    expect(await errorWith(`127.0.0.1:${await freePort()}`)).toMatch(/^unsent: The proxy .* does not answer/);
    expect(await errorWith(proxy.address)).toMatch(/^unauthenticated: .* wants a user and password/);
    expect(await errorWith(`ann:wrong@${proxy.address}`)).toMatch(/^unauthenticated: .* refuses the user and password/);
  });

  test("a service's own error stays its own, and one that hangs up leaves the call in doubt", async () => {
    using api = await startLoopbackServer(() => [500]);
    await expect(call({ url: api.url })).rejects.toMatchObject({ kind: 'serverError' });

    api.answer = ({ socket }) => void socket.destroy();
    await expect(call({ url: api.url })).rejects.toMatchObject({ kind: 'unanswered' });
  });

  test('the upper-case variables take gRPC, its reflection and its token through the proxy, and not loopback', async () => {
    const pair = { cert_chain: Buffer.from(identity.cert), private_key: Buffer.from(identity.key) };
    using far = await startTarget({ credentials: ServerCredentials.createSsl(null, [pair]) });
    using near = await startTarget();
    using issuer = await startLoopbackServer(() => [200, { access_token: 'the-token' }], identity);
    Object.assign(work.env, {
      HTTPS_PROXY: withLogin,
      http_proxy: withLogin,
      https_proxy: '',
      no_proxy: '',
      NO_PROXY: '',
    });
    const oauth2 = { tokenUrl: `https://api.test:${issuer.port}/token`, clientId: 'sync', clientSecret: 'open sesame' };
    const grpc = { ...far.grpc, address: `api.test:${far.port}`, tls: { ca: identity.cert } };
    work.write('far.json', { input: { text: customers(3) }, grpc, auth: { oauth2 } });
    work.write('near.json', { input: { text: customers(3) }, grpc: near.grpc });

    for (const job of ['near.json', 'far.json']) expect(await work.rowcall('run', job)).toMatchObject({ code: 0 });

    expect(far.calls.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill('Bearer the-token'));
    await hasSeen(`CONNECT api.test:${issuer.port}`);
    await hasSeen(`CONNECT api.test:${far.port}`);
    expect(proxy.requests()).not.toContain(`CONNECT ${near.grpc.address}`);

    work.env.HTTPS_PROXY = proxy.address;
    const refused = await work.rowcall('run', 'far.json', '--fresh');
    expect(refused.stderr).toContain(`through the proxy http://${proxy.address} (from HTTPS_PROXY) cannot be reached`);
  });
});
