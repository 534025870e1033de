import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { connect, Status } from '#sdk';
import { onBothStores } from '../../support/stores';
import { customers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

async function startWebhook(statusFor = () => 200) {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ path: request.url, body: await json(request) });
    response.writeHead(statusFor(posts.length)).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    posts,
    url: `http://127.0.0.1:${server.address().port}`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

test('metrics count rows, calls and retries; logs name the run and no row; trace context reaches the service', async () => {
  await using work = new Workspace();
  using target = await startTarget();
  target.before = ({ id }) => {
    if (id === 3) throw { code: Status.INVALID_ARGUMENT, details: 'Shop 3 is closed' };
    if (target.calls.length === 1) throw { code: Status.UNAVAILABLE };
  };
  const server = await work.serve();
  const traceparent = `00-${'ab'.repeat(16)}-${'cd'.repeat(8)}-01`;
  await using client = connect(server.address, { metadata: () => ({ traceparent, tracestate: 'a={b}' }) });
  const run = await client.run({
    input: { text: customers(5) },
    grpc: target.grpc,
    maxFailures: 1,
    retry: { backoff: { nanos: 1e6 } },
  });

  const metrics = (await (await fetch(`${/http:\S+/.exec(server.stdout)[0]}/metrics`)).text()).split('\n');
  expect(metrics).toEqual(
    expect.arrayContaining([
      'rowcall_rows_total{outcome="succeeded"} 4',
      'rowcall_rows_total{outcome="rejected"} 1',
      'rowcall_call_duration_seconds_count 6',
      'rowcall_retries_total 1',
      'rowcall_takeovers_total 0',
      'rowcall_queue_depth{queue="partitions"} 0',
    ]),
  );
  for (const { headers } of target.calls) expect(headers).toMatchObject({ traceparent, tracestate: 'a={b}' });
  await until('the end is logged', () => server.stderr.includes('run ended'));
  const lines = server.stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(expect.objectContaining({ msg: 'run ended', run: run.id, state: 'COMPLETED' }));
  expect(server.stderr).not.toContain('Shop');
});

test('a command posts its summary before it exits, to a URL that is a secret', async () => {
  await using work = new Workspace();
  using hook = await startWebhook();
  work.env.ROWCALL_SECRET_HOOK = `${hook.url}/T0/abc`;
  work.write('job.json', { input: { text: 'id,name\n1,a\n2,b,c\n' }, notify: { url: '{secret:HOOK}' } });
  const { json: run } = await work.rowcall('run', 'job.json', '--json');
  expect(hook.posts).toMatchObject([{ path: '/T0/abc', body: { id: run.id, result: 'FAILED', rows: { total: '2' } } }]);
});

onBothStores((newStore) => {
  test('a summary is posted for the chosen events, and again until it is accepted', async () => {
    await using work = new Workspace();
    using hook = await startWebhook((count) => (count === 1 ? 500 : 200));
    await using client = connect((await work.serve(await newStore())).address);
    const job = { maxFailures: 1, notify: { url: hook.url } };
    await client.run({ ...job, input: { text: 'id,name\n1,a\n' } });
    const { id } = await client.run({ ...job, input: { text: 'id,name\n1,a\n2,b,c\n' } });
    await until('the second post', () => hook.posts.length === 2);
    expect(hook.posts.map(({ body }) => body.id)).toEqual([id, id]);
  });
});
