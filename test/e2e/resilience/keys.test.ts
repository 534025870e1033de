import { customers } from '../../support/target';
import { startHttpTarget } from './http-target';
import { keysOf, shareServer } from './shared-server';

const server = shareServer();

const post = ({ http }, more) => ({ ...http, method: 'POST', ...more });
const distinctKeys = (target, id) => new Set(keysOf(target, id)).size;
const answering = (statuses) => (call) => ({ status: statuses[call.id]?.[call.attempt - 1] });

test('a redrive renews the key of a row that was only ever refused, and of no other', async () => {
  const statuses = { 1: [400, 400], 2: [500, 400], 3: [409, 400], 4: [503, 400, 400], 5: [400, 500] };
  using target = await startHttpTarget({ answer: answering(statuses) });
  const handle = server.client.handle((await server.run(6, { http: post(target), maxFailures: 5 })).id);
  await handle.redrive();
  expect(await handle.redrive()).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 6 } });

  expect([1, 2, 3, 4, 5].map((id) => distinctKeys(target, id))).toEqual([3, 1, 1, 1, 2]);
});

test.each([
  ['nothing', {}, 1],
  ['a credential', { http: { headers: { authorization: 'Bearer new' } } }, 1],
  ['the output', { output: { fields: ['id'] } }, 1],
  ['a header', { http: { headers: { 'x-tenant': 'eu' } } }, 2],
  ['the mapping', { mapping: { shop: 'name' } }, 2],
])(
  'with %s changed, a row that ended its run gets a new key only for a new request after a refusal',
  async (_, changes, keys) => {
    // With the first row, nothing has succeeded, and a changed job starts over.
    for (const id of [1, 2]) {
      for (const status of [400, 500]) {
        using target = await startHttpTarget({ answer: answering({ [id]: [status] }) });
        const submit = server.job(3, { http: post(target) });
        expect(await submit()).toMatchObject({ result: 'FAILED' });
        const again = await submit({ ...changes, http: post(target, changes.http) }, { acceptChanges: true });

        expect(again).toMatchObject({ result: 'COMPLETED' });
        expect(keysOf(target, id)).toHaveLength(2);
        expect(distinctKeys(target, id)).toBe(status === 400 ? keys : 1);
      }
    }
  },
);

test('a corrected row keeps its key if it may have taken effect, also in the redrive after that', async () => {
  using target = await startHttpTarget({ answer: answering({ 1: [400], 2: [500, 400] }) });
  const handle = server.client.handle((await server.run(3, { http: post(target), maxFailures: 2 })).id);
  server.files.write('fixed.csv', 'id,name,amount,_line\n1,One,0,2\n2,Two,1,3\n');
  await handle.redrive({ corrections: server.files.path('fixed.csv') });
  await handle.redrive();

  expect(JSON.parse(target.calls.at(-1).body)).toMatchObject({ name: 'Two' });
  expect(keysOf(target, 2)).toHaveLength(3);
  expect([distinctKeys(target, 1), distinctKeys(target, 2)]).toEqual([2, 1]);
});

test('a row in doubt takes its key along when an edit moves it, and leaves it to no other row', async () => {
  using target = await startHttpTarget({
    answer: ({ id, attempt, hangUp }) => (id === 2 && attempt === 1 ? hangUp() : undefined),
  });
  const submit = server.job(3, { http: post(target) });
  await submit();
  const moved = await submit({ input: { text: customers(3).replace(/^2,/m, '9,New,1\n2,') } });

  expect(moved).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 4 } });
  expect(moved.report.warnings).toEqual([expect.stringMatching(/^Line 4 may have been called twice/)]);
  expect(new Set(target.calls.map(({ key }) => key)).size).toBe(4);
  expect(distinctKeys(target, 2)).toBe(1);
});

test('a batch has its key renewed or kept as a whole', async () => {
  const callsOf = (id) => target.calls.filter(({ body }) => JSON.parse(body)[0].id === String(id));
  using target = await startHttpTarget({
    answer({ body }) {
      const rows = JSON.parse(body);
      const status = callsOf(rows[0].id).length === 1 && { 1: 400, 3: 500 }[rows[0].id];
      return status ? { status } : { body: rows.map(() => ({})) };
    },
  });
  const run = await server.run(6, { http: { url: target.origin }, batch: { size: 2 }, maxFailures: 4 });
  expect(await server.client.handle(run.id).redrive()).toMatchObject({ rows: { succeeded: 6 } });

  expect([1, 3].map((id) => new Set(callsOf(id).map(({ key }) => key)).size)).toEqual([2, 1]);
});
