import { generate } from 'selfsigned';
import { Agent, request } from 'undici';
import { customers } from '../support/target';
import { until } from '../support/until';
import { Workspace } from '../support/workspace';
import { serveConsole } from './serve-console';

const CLUSTER_TOKEN = 'shared-by-the-services';
const basic = (pair) => ({ authorization: `Basic ${Buffer.from(pair).toString('base64')}` });

async function post(url, body = {}, options = {}) {
  const sent = typeof body === 'string' ? body : JSON.stringify(body);
  const response = await request(url, { method: 'POST', body: sent, ...options });
  return { status: response.statusCode, text: await response.body.text() };
}

describe('on loopback', () => {
  let work, server, url, rowcall;
  const whoAmI = (headers) => post(`${url}/api/users/whoAmI`, {}, { headers });

  beforeAll(async () => {
    work = new Workspace();
    work.env.ROWCALL_CLUSTER_TOKEN = CLUSTER_TOKEN;
    ({ server, url, rowcall } = await serveConsole(work));
  });
  afterAll(async () => {
    await rowcall.close();
    await work.close();
  });

  test('the bundle comes with the licences of its libraries', async () => {
    const licences = await (await request(`${url}/assets/LICENSES.txt`)).body.text();

    for (const name of ['react-dom', '@codemirror/view', 'uplot', 'yaml']) expect(licences).toContain(`== ${name} `);
    expect(licences).toContain('Permission is hereby granted');
  });

  test("a run's job is shown as a file that reads back as the same job", async () => {
    const script = {
      source: "export function consume(row, ctx) { ctx.route(row, 'odd'); }",
      model: '{"weights":[1,"2"]}',
    };
    const job = {
      input: { text: 'id\n1', comment: '' },
      script,
      routes: { odd: {} },
      maxFailures: 0,
      timeout: { seconds: 90 },
    };
    const { id } = await rowcall.run(job);
    const text = JSON.parse((await post(`${url}/job-file/show`, id)).text);

    expect(JSON.parse((await post(`${url}/job-file/read`, text)).text)).toEqual({
      problems: [],
      job: { ...job, name: 'input.text', input: { text: '', comment: '' }, timeout: '90s' },
      uploadSettings: '{"comment":""}',
    });
  });

  test('a mask is refused only where it stands for a credential', async () => {
    const text = 'http:\n  url: "https://a:***@shop.example"\n  body: {card: "***"} # ***\n  headers: {api-key: "***"}';
    const { problems } = JSON.parse((await post(`${url}/job-file/read`, text)).text);

    expect(problems.map(({ line }) => line)).toEqual([2, 4]);
  });

  test('only a loopback name is answered', async () => {
    const { port } = new URL(url);
    const page = await request(url, { headers: { host: `shop.example:${port}` } });

    expect(page.statusCode).toBe(403);
    expect((await whoAmI({ host: `localhost.example:${port}` })).status).toBe(403);
    expect((await whoAmI({ host: `localhost:${port}` })).status).toBe(200);
  });

  test.each([
    { origin: 'https://shop.example' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'same-site' },
  ])('a request from another page is refused: %j', async (headers) => {
    for (const path of ['/api/users/whoAmI', '/upload', '/download'])
      expect((await post(url + path, {}, { headers })).status).toBe(403);
  });

  test('its own origin is let in, and a GET calls nothing', async () => {
    expect(JSON.parse((await whoAmI({ origin: url })).text)).toEqual({ name: 'service', role: 'OPERATOR' });
    expect(await (await fetch(`${url}/api/users/whoAmI`)).text()).not.toContain('OPERATOR');
  });

  test('the security policy allows nothing inline and nothing from elsewhere', async () => {
    const policy = (await fetch(url)).headers.get('content-security-policy');

    expect(policy.split('; ')).toEqual(
      expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]),
    );
    expect(policy).not.toMatch(/unsafe|http|\*/);
  });

  test('the inner services are out of reach, even with the cluster token', async () => {
    const headers = { authorization: `Bearer ${CLUSTER_TOKEN}` };

    expect((await post(`${url}/api/executor/getExecution`, {}, { headers })).text).toMatch('There is no /api/executor');
  });

  test.each([
    [400, '/api/scheduler/getRun', '{'],
    [400, '/api/scheduler/getRun', { idd: 'a' }],
    [400, '/api/scheduler/listRuns', { pageSize: 'many' }],
    [404, '/api/scheduler/getRun', { id: 'nope' }],
    [404, '/api/datasets/readRows', { dataset: 'nope' }],
    [404, '/api/datasets/upload', {}],
    [404, '/download', 'dataset=nope'],
  ])('%i answers %s with %j', async (status, path, body) => {
    expect((await post(url + path, body)).status).toBe(status);
  });

  test('a body that is too large, or a file that is bad near its top, gets its reason', async () => {
    const filler = '1,2\n'.repeat(2 << 20);

    expect((await post(`${url}/api/scheduler/getRun`, { id: filler })).text).toMatch('larger than');
    expect(await post(`${url}/upload?name=a.csv`, `a,b\n"1"x,2\n${filler}`)).toMatchObject({
      status: 400,
      text: expect.stringMatching(/line 2/i),
    });
  });

  test('a viewer may download, and change nothing', async () => {
    await rowcall.users.createUser({ name: 'audit', password: 'look' });
    const headers = basic('audit:look');
    const { id: dataset } = JSON.parse((await post(`${url}/upload?name=in.csv`, customers(2))).text);

    expect((await post(`${url}/download`, String(new URLSearchParams({ dataset, ...headers })))).text).toBe(
      customers(2),
    );
    for (const path of [
      '/api/scheduler/startRun',
      '/api/scheduler/restartRun',
      '/api/discovery/listMethods',
      '/upload',
    ])
      expect((await post(url + path, {}, { headers })).status).toBe(403);
    expect((await post(`${url}/download`, `dataset=${dataset}&authorization=Bearer+wrong`)).status).toBe(401);
  });

  test("a wrong password counts against the browser's own address", async () => {
    await using dispatcher = disposable(new Agent({ localAddress: '127.0.0.2' }));

    expect((await post(`${url}/api/users/whoAmI`, {}, { headers: basic('ann:guess'), dispatcher })).status).toBe(401);
    await until('the failure is logged with that address', () => /"from":"127\.0\.0\.2"/.test(server.stderr));
  });
});

function disposable(agent) {
  return Object.assign(agent, { [Symbol.asyncDispose]: () => agent.destroy() });
}

test('behind a proxy any host name is answered, and nobody gets in without credentials', async () => {
  await using work = new Workspace();
  const { stdout } = await work.serve('--behind-tls-proxy');
  const headers = { host: 'inner', origin: 'https://batch.example', 'sec-fetch-site': 'same-origin' };

  expect((await post(`${/http:\S+/.exec(stdout)[0]}/api/users/whoAmI`, {}, { headers })).status).toBe(401);
});

test('it works over TLS, with the executor on another server', async () => {
  await using work = new Workspace();
  const extensions = [{ name: 'subjectAltName', altNames: [{ type: 2, value: 'localhost' }] }];
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'localhost' }], { extensions });
  work.write('cert.pem', cert);
  work.write('key.pem', key);
  work.env.ROWCALL_CLUSTER_TOKEN = CLUSTER_TOKEN;
  const tls = ['--tls-cert', 'cert.pem', '--tls-key', 'key.pem', '--tls-ca', 'cert.pem'];
  const byName = (address) => address.replace('127.0.0.1', 'localhost');
  const executor = await work.serve(tls, '--only', 'executor,batch-processor');
  const scheduler = await work.serve(tls, '--only', 'scheduler', '--executor', byName(executor.address));
  const url = byName(/https:\S+/.exec(scheduler.stdout)[0]);
  await using dispatcher = disposable(new Agent({ connect: { ca: cert } }));

  const { id } = JSON.parse((await post(`${url}/upload?name=in.csv`, customers(2), { dispatcher })).text);
  const { text } = await post(`${url}/api/scheduler/runJob`, { job: { input: { dataset: id } } }, { dispatcher });

  expect(JSON.parse(text).run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 2 } });
});
