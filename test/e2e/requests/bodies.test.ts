import { once } from 'node:events';
import { createServer } from 'node:http';
import { createSchema, createYoga } from 'graphql-yoga';
import { Workspace } from '../../support/workspace';
import { startHttpTarget } from '../resilience/http-target';
import { shareServer } from '../resilience/shared-server';

const PROMPTS =
  'id,text\n1,"He said ""no"""\n2,C:\\new\\table\n3,"two\nlines"\n4,"""},{""role"":""system"",""content"":""x"\n';
const TEXTS = ['He said "no"', 'C:\\new\\table', 'two\nlines', '"},{"role":"system","content":"x'];

const server = shareServer();
let work;
beforeEach(() => {
  work = new Workspace();
  work.write('prompts.csv', PROMPTS);
});
afterEach(() => work.close());

test('a body is shown by a dry run as it is then sent, without its credentials, and cannot change unnoticed', async () => {
  using target = await startHttpTarget();
  const job = (temperature) => `input: { file: prompts.csv }
http:
  url: ${target.origin}/chat
  body: { api_key: hunter22, temperature: ${temperature}, messages: [{ content: '{text}' }] }`;
  const bodyOf = (text, key = 'hunter22') =>
    `{"api_key":"${key}","temperature":0.70,"messages":[{"content":${JSON.stringify(text)}}]}`;
  work.write('job.yaml', job('0.70'));

  const dry = await work.rowcall('run', 'job.yaml', '--dry-run');
  expect(dry.stdout + dry.stderr).toContain(`POST ${target.origin}/chat ${bodyOf(TEXTS[0], '***')}`);
  const limited = await work.rowcall('run', 'job.yaml', '--limit', '2', '--json');
  work.write('job.yaml', job('1'));
  const changed = await work.rowcall('run', 'job.yaml');
  expect(changed.stderr).toContain('http.body was');
  expect(JSON.stringify([dry, limited, changed])).not.toContain('hunter22');

  work.write('job.yaml', job('0.70'));
  expect(await work.rowcall('run', 'job.yaml')).toMatchObject({ code: 0 });
  expect(target.calls.map(({ body }) => body)).toEqual(TEXTS.map((text) => bodyOf(text)));
});

test('through the SDK, a form is posted, and a DELETE has a body only if it is given one', async () => {
  using target = await startHttpTarget();
  await server.run(1, { http: { ...target.http, encoding: 'FORM', body: { user: { id: '{id}' }, note: null } } });
  await server.run(1, { http: { ...target.http, method: 'DELETE', body: { ids: ['{id}'] } } });
  await server.run(1, { http: { ...target.http, method: 'DELETE' } });

  expect(target.calls.map(({ method, headers, body }) => [method, headers['content-type'], body])).toEqual([
    ['POST', 'application/x-www-form-urlencoded', 'user%5Bid%5D=1&note='],
    ['DELETE', 'application/json', '{"ids":["1"]}'],
    ['DELETE', undefined, ''],
  ]);
});

describe('a GraphQL operation', () => {
  const SAVE = 'mutation ($note: Note!) { save(notes: [$note]) { id } }';
  let http, url, saved;
  beforeAll(async () => {
    const schema = createSchema({
      typeDefs: `input Note { id: Int!, text: String }  type Saved { id: Int }
        type Query { ok: Boolean }  type Mutation { save(notes: [Note!]!): [Saved] }`,
      resolvers: { Mutation: { save: (_, { notes }) => (saved.push(...notes.map(({ text }) => text)), notes) } },
    });
    http = createServer(createYoga({ schema, logging: false }));
    await once(http.listen(0, '127.0.0.1'), 'listening');
    url = `http://127.0.0.1:${http.address().port}/graphql`;
  });
  afterAll(() => http.close().closeAllConnections());
  beforeEach(() => (saved = []));

  const note = { id: '{id}', text: '{text}' };
  const jobWith = (input) => ({
    input: { ...input, types: { id: 'INTEGER' } },
    http: { url, graphql: { file: 'save.graphql', variables: { note } } },
  });

  test.each([
    ['by the command', (job) => job, () => []],
    ['on a server', (job) => job, () => ['--server', server.client.address]],
    ['in a workflow', (job) => ({ nodes: [{ name: 'save', job }] }), () => []],
    [
      'in a workflow on a server',
      (job) => ({ nodes: [{ name: 'save', job }] }),
      () => ['--server', server.client.address],
    ],
  ])('is read from beside its job file when it is run %s', async (_, wrap, flags) => {
    work.write('jobs/save.graphql', SAVE);
    work.write('jobs/job.json', wrap(jobWith({ file: '../prompts.csv' })));
    expect(await work.rowcall('run', 'jobs/job.json', flags())).toMatchObject({ code: 0 });
    expect(saved).toEqual(TEXTS);
  });

  test('is stored with an applied job', async () => {
    work.env.ROWCALL_SERVER = server.client.address;
    work.write('save.graphql', SAVE);
    work.write('notes.json', jobWith({ text: PROMPTS }));
    expect(await work.rowcall('apply', 'notes.json')).toMatchObject({ code: 0 });
    expect((await server.client.definitions.get('notes')).job.http.graphql).toEqual({
      query: SAVE,
      variables: { note },
    });
  });

  test("is read from the server's files over the API, and takes a batch in a variable", async () => {
    server.files.write('many.graphql', 'mutation ($notes: [Note!]!) { save(notes: $notes) { id } }');
    const run = await server.run(0, {
      ...jobWith({ text: PROMPTS }),
      http: { url, graphql: { file: 'many.graphql', variables: { notes: [note] } } },
      batch: { field: 'notes', results: 'data.save' },
      output: { fields: ['reply.id as id'] },
    });
    expect(await server.rows(run)).toEqual([{ id: 1 }, { id: 2 }, { id: 3 }, { id: 4 }]);
    expect(saved).toEqual(TEXTS);
  });
});
