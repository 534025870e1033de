import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { connect } from '#sdk';
import { serveConsole } from '../../console/serve-console';
import { collect } from '../../support/collect';
import { customers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

let work, server, url, operator, viewer, token, service, base;
const notifications = [];

/** Every key is marked LEAK, and none has a name that gives it away. */
function jobOf(name, rotation = 1) {
  return {
    name,
    input: { text: 'id\n1\n2\n' },
    variables: { who: { value: 'LEAK-variable' }, unused: { value: 'LEAK-unused' } },
    parameters: { account: `LEAK0parameter${rotation}` },
    http: {
      url: `${base}/hooks/LEAK-path/customers/{id}?code=LEAK-url-${rotation}`,
      method: 'POST',
      query: { c: 'LEAK-query' },
      headers: { authorization: 'Bearer {who}', 'x-client': 'LEAK-header' },
    },
    notify: { url: `${base}/notify`, headers: { 'x-hook': 'LEAK-notify' }, on: ['FAILED', 'STOPPED', 'COMPLETED'] },
    maxFailures: 2,
  };
}

beforeAll(async () => {
  service = createServer(async (request, response) => {
    const body = await text(request);
    if (request.url === '/notify') notifications.push(body);
    const refuses = request.url.includes('/customers/1');
    response.writeHead(refuses ? 400 : 200).end(refuses ? JSON.stringify([request.url, request.headers, body]) : '');
  });
  await once(service.listen(0, '127.0.0.1'), 'listening');
  base = `http://127.0.0.1:${service.address().port}`;
  work = new Workspace();
  ({ server, url, rowcall: operator } = await serveConsole(work));
  await operator.users.createUser({ name: 'audit' });
  ({ token } = await operator.users.createToken({ user: 'audit' }));
  viewer = connect(server.address, { token });
  work.env.ROWCALL_TOKEN = token;
});

afterAll(async () => {
  await Promise.all([viewer.close(), operator.close()]);
  await work.close();
  service.close();
});

/** Calls the API as the console does. */
async function askConsole(path, request) {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(`${url}/api/${path}`, { method: 'POST', headers, body: JSON.stringify(request) });
  expect(response.status).toBe(200);
  return response.text();
}

async function allThatAViewerSees(id) {
  const found = await viewer.scheduler.getRun({ id });
  const seen = [
    found,
    await viewer.scheduler.listRuns({}),
    await collect(viewer.scheduler.watchRun({ id })),
    await askConsole('scheduler/getRun', { id }),
    await work.rowcall('show', id, '--server', server.address),
    found.run.execution && (await collect(viewer.handle(id).rejects())),
    found.run.execution && (await askConsole('progress/getRejectGroups', { execution: found.run.execution })),
  ];
  await until('the notification arrives', () => notifications.some((body) => body.includes(id)));
  return JSON.stringify([seen, notifications, server.stderr]);
}

test('a viewer, a notification and the log get no key of a run, and an operator still sees its calls', async () => {
  const { id } = await operator.run(jobOf('one'), { limit: 2 });

  const seen = await allThatAViewerSees(id);

  expect(seen.match(/LEAK[\w-]*/g)).toBeNull();
  expect(seen).toContain('/hooks/***/customers/{id}?code=***');
  const { run, job } = await operator.scheduler.getRun({ id });
  expect(run.report.samples[0].request).toContain('code=LEAK-url-1');
  expect(JSON.stringify([run, job])).not.toContain('LEAK-variable');
});

test('nor of a workflow whose job has changed since it ran', async () => {
  const workflowOf = (rotation) => {
    const { variables, notify, ...job } = jobOf('', rotation);
    const failing = { ...job, maxFailures: 0 };
    return {
      name: 'two',
      variables,
      notify,
      nodes: [
        { name: 'a', job },
        { name: 'b', job: failing, after: ['a'] },
      ],
    };
  };
  const submit = async (rotation, options) =>
    (await operator.scheduler.runJob({ workflow: workflowOf(rotation), options: { runIdentifier: 'x', ...options } }))
      .run;
  await submit(1);
  const run = await submit(2, { acceptChanges: true });

  const seen = await allThatAViewerSees(run.id);

  expect(run.report.warnings.join()).toContain('code=LEAK-url-2');
  expect(seen).toContain('and is now');
  expect(seen.match(/LEAK[\w-]*/g)).toBeNull();
});

test('nor of a template that a row does not fit, whereas what the service says stays readable', async () => {
  const target = await startTarget();
  const job = { input: { text: customers(1) }, grpc: target.grpc, mapping: { id: 'LEAK{id}' } };
  const bad = await operator.run({ name: 'three', nodes: [{ name: 'a', job }] }).finally(() => target.stop());
  const refused = await operator.run({ ...jobOf('four'), maxFailures: 0 });

  const seen = await Promise.all([bad.id, bad.nodes[0].run].map((id) => viewer.handle(id).describe()));

  expect(bad.message).toMatch(/BAD_VALUE.*from template "\*\*\*\{id\}": its value is not a/);
  expect(JSON.stringify(seen)).not.toContain('LEAK');
  expect((await viewer.handle(refused.id).describe()).message).toBe(refused.message);
});

test('nor of a definition', async () => {
  const { variables, ...job } = jobOf('');
  const workflow = { name: 'flow', variables, nodes: [{ name: 'a', job }] };
  for (const definition of [jobOf('job'), workflow]) await operator.definitions.apply(definition);

  const seen = JSON.stringify([
    await askConsole('definitions/listDefinitions', {}),
    await askConsole('definitions/getDefinition', { name: 'job' }),
    await askConsole('definitions/getDefinition', { name: 'flow' }),
  ]);

  expect(seen).toContain('Bearer {who}');
  expect(seen.match(/LEAK[\w-]*/g)).toBeNull();
});
