import { range } from '../../support/range';
import { startHttpTarget } from './http-target';
import { idsCalled, shareServer } from './shared-server';

const server = shareServer();
const keysOfOwn = (id) => Object.fromEntries(Array.from({ length: 1000 }, (_, key) => [`k${id}_${key}`, key]));
const answer = ({ id }) => ({ body: { score: id, ...keysOfOwn(id) } });

test('replies whose keys all differ stop the calls, and the run goes on once its fields are named', async () => {
  using target = await startHttpTarget({ answer });
  const submit = server.job(15, { http: target.http });

  const stopped = await submit();
  expect(stopped).toMatchObject({ result: 'FAILED', message: expect.stringMatching(/10,000 columns.*output\.fields/) });
  expect(stopped.outage).toBe(false);
  expect(target.calls).toHaveLength(10);
  expect((await server.rows(stopped))[0]._reply).toEqual(answer({ id: 1 }).body);

  const completed = await submit({ output: { fields: ['id', 'score', '_reply'] } }, { acceptChanges: true });
  expect(idsCalled(target)).toEqual(range(1, 15));
  expect(await server.rows(completed)).toEqual(
    range(1, 15).map((id) => ({ id: String(id), score: id, _reply: answer({ id }).body })),
  );
});

test('a key named _reply is a key like any other', async () => {
  const bodies = [{ score: 1, _reply: 'yes' }, { score: 2 }, { score: 3 }];
  using target = await startHttpTarget({ answer: ({ id }) => ({ body: bodies[id - 1] }) });
  const submit = server.job(3, { http: target.http });
  const stopped = await submit({}, { limit: 2 });
  expect((await server.rows(stopped)).map((row) => row._reply)).toEqual(['yes', null]);

  const fields = ['_reply', 'reply._reply', 'score', 'reply.score'];
  const rows = await server.rows(await submit({ output: { fields } }, { acceptChanges: true }));
  expect(rows.map((row) => fields.map((field) => row[field] ?? null))).toEqual(
    bodies.map((body) => [body, body._reply ?? null, body.score, body.score]),
  );
});

test('the keys of all tries count together', async () => {
  using target = await startHttpTarget({ answer });
  const submit = server.job(12, { http: target.http });
  expect((await submit({}, { limit: 6 })).result).toBe('STOPPED');
  expect(await submit()).toMatchObject({ result: 'FAILED', message: expect.stringContaining('10,000 columns') });
});

test.each([
  ['one batch', {}],
  ['several partitions', { partition: { fixedCount: 3 } }],
])('a script cannot route more keys than that in %s', async (_, settings) => {
  const source = `export function consume(row, ctx) {
    ctx.route(Object.fromEntries(Array.from({ length: 1000 }, (_, key) => [row.id + '_' + key, key])));
  }`;
  expect(await server.run(12, { script: { source }, ...settings })).toMatchObject({
    result: 'FAILED',
    message: expect.stringContaining('The keys of the routed rows would give the output more than 10,000 columns'),
  });
});
