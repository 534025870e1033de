import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { text as readAll } from 'node:stream/consumers';
import { connect } from '#sdk';
import { kill, startCluster } from '../cluster/cluster';
import { holdCalls } from '../support/hold';
import { customers, scoredCustomers } from '../support/target';
import { identity } from '../support/tls-postgres';
import { describeWithChromium, launchChromium } from './chromium';
import { button, expectText } from './console-page';

/** Ends TLS, and hands each request to the next of its upstreams. To them, every user comes from its one address. */
async function startTlsProxy(upstreams) {
  let turn = 0;
  const server = createServer(await identity('localhost'), (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const onward = request(upstreams[turn++ % upstreams.length] + url, { method, headers }, (answer) =>
      answer.on('error', () => outgoing.destroy()).pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming
      .pipe(onward)
      .on('error', () => (outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(502).end()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `https://127.0.0.1:${server.address().port}`,
    upstreams,
    close: () => server.close().closeAllConnections(),
  };
}

describeWithChromium('the console of two servers on PostgreSQL, behind a TLS proxy', () => {
  let cluster, servers, proxy, browser, rowcall;
  const consoleOf = ({ stdout }) => /http:\S+/.exec(stdout)[0];

  beforeAll(async () => {
    [cluster, browser] = await Promise.all([startCluster(), launchChromium()]);
    servers = await Promise.all([1, 2].map(() => cluster.serve('--behind-tls-proxy')));
    proxy = await startTlsProxy(servers.map(consoleOf));
    rowcall = connect(servers[0].address, { token: cluster.workspace.env.ROWCALL_CLUSTER_TOKEN });
    for (const name of ['ann', 'bob', 'leaver'])
      await rowcall.users.createUser({ name, role: 'OPERATOR', password: `${name}'s password` });
  });
  afterAll(async () => {
    await browser?.close();
    await rowcall?.close();
    proxy?.close();
    await cluster?.[Symbol.asyncDispose]();
  });

  async function signIn(name, path) {
    const page = await browser.newPage({ baseURL: proxy.url, ignoreHTTPSErrors: true });
    page.setDefaultTimeout(60_000);
    await page.clock.install();
    await page.goto(path);
    await page.getByLabel('User').fill(name);
    await page.getByLabel('Password').fill(`${name}'s password`);
    await button('Sign in', page).click();
    await expectText(`${name} · operator`, page);
    return page;
  }

  /** One request to each server, at the same moment. */
  function askBoth(method, body, user = "ann:ann's password") {
    const headers = { authorization: `Basic ${btoa(user)}` };
    const ask = (server, place) =>
      fetch(`${consoleOf(server)}/api/${method}`, { method: 'POST', headers, body: JSON.stringify(body(place)) });
    return Promise.all(servers.map(async (server, place) => (await ask(server, place)).status));
  }

  test('a changed role is noticed, and a deleted user is sent to sign in and asks nothing more', async () => {
    const { id } = await rowcall.run({ input: { text: customers(2) } }, { limit: 1 });
    await using leaver = await signIn('leaver', `/runs/${id}`);

    await rowcall.users.updateUser({ name: 'leaver', role: 'VIEWER' });
    await expectText('leaver · viewer', leaver);
    expect(await button('Restart', leaver).isDisabled()).toBe(true);
    await rowcall.users.deleteUser({ name: 'leaver' });
    await expectText('no longer accepts your sign-in', leaver);

    const asked = [];
    leaver.on('request', (sent) => sent.method() === 'POST' && asked.push(sent.url()));
    await leaver.clock.runFor(60_000);
    await using _ = await signIn('bob', '/');
    expect(asked).toEqual([]);
  });

  test('a wrong password that many tabs repeat takes one turn in the queue of their address', async () => {
    // As separate guesses, these would keep everybody from signing in for some minutes.
    const tabs = Array.from({ length: 50 }, () => askBoth('users/whoAmI', () => ({}), 'ann:her old password'));

    expect(await askBoth('users/whoAmI', () => ({}))).toEqual([200, 200]);
    expect(new Set((await Promise.all(tabs)).flat())).toEqual(new Set([401]));
  });

  test('of two requests to two servers that saw the same, one acts', async () => {
    const { id } = await rowcall.run({ input: { text: customers(2) } }, { limit: 1 });
    const triggers = [{ cron: { expression: '30 2 1 1 *' } }];
    await rowcall.definitions.apply({ name: 'yearly', input: { text: customers(1) }, triggers });
    const fire = (requestId, expectedTimesFired) => ({ trigger: 'yearly/0', requestId, expectedTimesFired });
    const oneOfTwo = expect.arrayContaining([200, 409]);

    expect(await askBoth('scheduler/restartRun', (n) => ({ id, requestId: `restart ${n}`, expectedTries: 1 }))).toEqual(
      oneOfTwo,
    );
    expect(await askBoth('definitions/fireTrigger', (n) => fire(`fire ${n}`, 0))).toEqual(oneOfTwo);
    expect(await askBoth('definitions/fireTrigger', () => fire('the same', 1))).toEqual([200, 200]);
    expect(await askBoth('definitions/listWatchedFiles', () => ({ stuck: true }))).toEqual([200, 200]);

    const { firings } = await rowcall.definitions.service.listFirings({ trigger: 'yearly' });
    expect(firings).toMatchObject([{ firedBy: 'ann' }, { firedBy: 'ann' }]);
  });

  test('a colleague restarts a run and downloads it, and the page outlives a server', async () => {
    const { target } = cluster;
    const { id } = await rowcall.run({ input: { text: customers(6) }, grpc: target.grpc }, { limit: 2 });
    await using bob = await signIn('bob', `/runs/${id}`);
    using held = holdCalls(target, (call) => call.id === 4);

    await button('Restart', bob).dblclick();
    await held.reached(1);
    held.release();
    await expectText('Completed', bob.getByRole('heading', { level: 1 }));
    expect(await bob.locator('.facts').textContent()).toMatch(/Started .* by rowcall.*Try 2 .* by bob/);
    expect(target.calls).toHaveLength(6);

    await kill(servers[1]);
    await expectText('its proxy answered with HTTP 502', bob);
    proxy.upstreams.pop();
    await bob.getByRole('alert').first().waitFor({ state: 'detached' });
    const [file] = await Promise.all([bob.waitForEvent('download'), button('Download CSV', bob).click()]);
    expect(await readAll(await file.createReadStream())).toBe(scoredCustomers(6));
  });
});
