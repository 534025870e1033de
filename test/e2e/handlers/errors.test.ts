import { freePort } from '../../support/ports';
import { shareHandlerServer } from './handling';

const server = shareHandlerServer();

const error = (fields) => `Object.assign(new Error('no'), ${JSON.stringify(fields)})`;

/** What the first attempt at a row throws, and the code that then rejects it: outside a step, and inside one. */
const CASES = [
  [error({ status: 404 }), '404', '404'],
  [error({ statusCode: 500 }), '500', '500'],
  [error({ response: { status: 503 } }), 'IN_DOUBT', undefined],
  [
    `Object.assign(new Error('no'), { status: 429, headers: new Headers({ 'Retry-After': '0' }) })`,
    'IN_DOUBT',
    undefined,
  ],
  [error({ code: 5, details: 'no' }), 'NOT_FOUND', 'NOT_FOUND'],
  [`new Error('outer', { cause: ${error({ code: 14, details: 'no' })} })`, 'IN_DOUBT', undefined],
  [`await fetch('http://127.0.0.1:' + port).catch((error) => error)`, 'IN_DOUBT', undefined],
  [error({ code: 'ECONNRESET' }), 'IN_DOUBT', 'IN_DOUBT'],
  [error({ code: 1, cmd: 'false' }), 'HANDLER_ERROR', 'HANDLER_ERROR'],
  [`'only text'`, 'HANDLER_ERROR', 'HANDLER_ERROR'],
  [`undefined`, 'HANDLER_ERROR', 'HANDLER_ERROR'],
];

const MAY_HAVE_TAKEN_EFFECT = /may have taken effect.*idempotent.*ctx\.retry.*ctx\.step alone does not/;

async function codesOf(call, settings) {
  const job = server.job(
    CASES.length,
    `const port = ${await freePort()};
    const thrown = [${CASES.map(([source]) => source).join()}];
    export default async ({ id }, ctx) => {
      const call = () => { if (ctx.attempt === 1) throw thrown[id - 1]; };
      await ${call};
    }`,
    { maxFailures: CASES.length, ...settings },
  );
  const run = await job.run();
  expect(run).toMatchObject({ state: 'COMPLETED' });
  const rejects = await server.rejects(run);
  return { rejects, codes: CASES.map((_, at) => rejects.find(({ id }) => id === `${at + 1}`)?._code) };
}

test('an error that a built-in call would retry leaves the row in doubt, and names the ways out', async () => {
  const { codes, rejects } = await codesOf('call()');

  expect(codes).toEqual(CASES.map(([, code]) => code));
  expect(rejects[2]._error).toMatch(/^503 no \(.*mjs:3\).*idempotent.*ctx\.step.*ctx\.retry/);
  expect(rejects[7]._error).toMatch(MAY_HAVE_TAKEN_EFFECT);
});

test('out of a step, it means what it does for a built-in call', async () => {
  const { codes, rejects } = await codesOf(`ctx.step('call', call)`);

  expect(codes).toEqual(CASES.map(([, , code]) => code));
  expect(rejects.find(({ _code }) => _code === 'IN_DOUBT')._error).toMatch(MAY_HAVE_TAKEN_EFFECT);
});

test('an idempotent job also repeats what may have taken effect, and accept applies', async () => {
  const { codes } = await codesOf('call()', { idempotent: true, accept: ['404', 'NOT_FOUND'] });

  expect(codes.filter(Boolean)).toEqual(['500', 'HANDLER_ERROR', 'HANDLER_ERROR', 'HANDLER_ERROR']);
});

test('finished steps are kept across retries, each use of a name by itself, and the row is handed over afresh', async () => {
  const job = server.job(
    1,
    `export default async (row, ctx) => {
      const got = [row.id];
      row.id = 'changed';
      for (const part of ['a', 'b']) got.push(await ctx.step('upload', () => (note(part), part + ctx.attempt)));
      try {
        if (ctx.attempt < 8) ctx.retry({ after: '1ms' });
      } catch {}
      return { got, attempt: ctx.attempt };
    }`,
  );

  expect(await server.rows(await job.run())).toEqual([{ id: '1', got: ['1', 'a1', 'b1'], attempt: 8 }]);
  expect(job.notes()).toEqual(['a', 'b']);
});

test('retry.attempts bounds the retries that a handler asks for', async () => {
  const job = server.job(1, `export default (row, ctx) => (note(ctx.attempt), ctx.retry())`, {
    retry: { attempts: 3 },
  });

  expect((await job.run()).message).toMatch(/asked for a retry .*retry.attempts is 3/);
  expect(job.notes()).toEqual([1, 2, 3]);
});

test('a reply that would hide unfinished work is no success', async () => {
  const job = server.job(
    3,
    `const loop = {}; loop.self = loop;
    export default ({ id }) => [{ saved: Promise.resolve() }, new Response('', { status: 500 }), loop][id - 1]`,
    { maxFailures: 3 },
  );

  const errors = (await server.rejects(await job.run())).map(({ _error }) => _error);
  expect(errors).toEqual(['a Promise', 'a Response', 'itself'].map((it) => expect.stringContaining(`holds ${it}`)));
});

test.each([
  ['is not repeated because another step is', `throw error`, ['charge'], 0],
  ['is repeated when the handler asks', `ctx.retry()`, ['charge', 'charge'], 1],
])('a step whose answer was lost %s', async (_, onError, calls, succeeded) => {
  const job = server.job(
    1,
    `export default async (row, ctx) => {
      const fail = (error) => { if (ctx.attempt === 1) throw error; };
      await Promise.all([
        ctx.step('look up', () => fail(${error({ status: 503 })})),
        ctx.step('charge', () => (note('charge'), fail(${error({ code: 'ECONNRESET' })}))),
      ]).catch((error) => { ${onError} });
    }`,
    { maxFailures: 1 },
  );

  expect(await job.run()).toMatchObject({ state: 'COMPLETED', rows: { succeeded, rejected: 1 - succeeded } });
  expect(job.notes()).toEqual(calls);
});
