import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { GraphQLError } from 'graphql';
import { createSchema, createYoga } from 'graphql-yoga';
import { ROOT, Workspace } from '../../support/workspace';
import { startHttpTarget } from '../resilience/http-target';

/** A copy of the example's folder, whose `run` runs its job with these variables. */
function example(name) {
  const work = new Workspace();
  cpSync(join(ROOT, 'examples', name), work.folder, { recursive: true });
  const flags = (variables) => Object.entries(variables).flatMap(([key, value]) => ['--var', `${key}=${value}`]);
  return Object.assign(work, { run: (variables) => work.rowcall('run', 'job.yaml', '--json', flags(variables)) });
}

test('post-messages rejects what the service says is not ok, and waits when it is told to', async () => {
  await using work = example('post-messages');
  work.env.ROWCALL_SECRET_CHAT = 'chat-token';
  const posted = [];
  using chat = await startHttpTarget({
    answer({ body }) {
      const form = Object.fromEntries(new URLSearchParams(body));
      if (chat.calls.length === 1) return { body: { ok: false, error: 'ratelimited' } };
      if (form.channel === 'old-team') return { body: { ok: false, error: 'is_archived' } };
      return { body: { ok: true, ts: String(posted.push(form)) } };
    },
  });

  expect(await work.run({ api: chat.origin })).toMatchObject({ code: 0 });
  expect(posted.map(({ text }) => text)).toEqual(['The office is closed on Friday.', 'Q3 = 110% of plan, & rising']);
  expect(work.read('posted.csv')).toBe('channel,ts\ngeneral,1\nsales,2\n');
  expect(work.read('rejected.csv')).toMatch(/\nold-team,.*,3,ERROR_REPLY,"is_archived /);
});

test('close-tickets rejects a mutation with errors, and a redrive closes the corrected ticket', async () => {
  await using work = example('close-tickets');
  const closed = [];
  function close(_, ticket) {
    if (!/^T-\d$/.test(ticket.id))
      throw new GraphQLError(`No ticket ${ticket.id}`, { extensions: { code: 'NOT_FOUND' } });
    closed.push({ ...ticket });
    return { state: 'CLOSED' };
  }
  const typeDefs = `
    type Ticket { state: String }
    type Query { open: [Ticket] }
    type Mutation { close(id: ID!, note: String): Ticket }`;
  const yoga = createYoga({ schema: createSchema({ typeDefs, resolvers: { Mutation: { close } } }), logging: false });
  await using desk = createServer(yoga).listen(0, '127.0.0.1');
  await once(desk, 'listening');

  const { json: run } = await work.run({ api: `http://127.0.0.1:${desk.address().port}` });
  expect(work.read('rejected.csv')).toContain('T-22,Duplicate,3,ERROR_REPLY,No ticket T-22 (NOT_FOUND)\n');

  work.write('rejected.csv', work.read('rejected.csv').replace('T-22', 'T-2'));
  expect(await work.rowcall('redrive', run.id, 'rejected.csv')).toMatchObject({ code: 0 });
  expect(work.read('closed.csv')).toBe('ticket,state\nT-1,CLOSED\nT-2,CLOSED\nT-3,CLOSED\n');
  expect(closed).toEqual([
    { id: 'T-1', note: 'Answered by phone, "all good"' },
    { id: 'T-3' },
    { id: 'T-2', note: 'Duplicate' },
  ]);
});
