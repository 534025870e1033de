import { join } from 'node:path';
import { openRowcall } from 'rowcall/embedded';
import { startRowcall } from 'rowcall/testing';
import { connect } from '#sdk';
import { collect } from '../../support/collect';
import { freePort } from '../../support/ports';
import { createDatabase } from '../../support/postgres';
import { range } from '../../support/range';
import { describeWithPostgres } from '../../support/stores';
import { until } from '../../support/until';
import { ROOT, Workspace } from '../../support/workspace';

const rows = (count) => range(1, count).map((id) => ({ id }));
const EMBEDDED = JSON.stringify(join(ROOT, 'dist/services/cli/src/embedded.js'));

test('a program goes on after a crash, finds its globals as they were, and ends by itself', async () => {
  await using workspace = new Workspace();
  workspace.write('in.csv', ['id', ...range(1, 6)].join('\n'));
  workspace.write(
    'program.cjs',
    `const look = () => [globalThis, Reflect, Symbol, Error, Promise].flatMap(Reflect.ownKeys).concat(process.eventNames()).map(String);
    const before = look();
    const stdio = (void [process.stdout, process.stderr], process.getActiveResourcesInfo().length);
    (async () => {
      const rowcall = await require(${EMBEDDED}).openRowcall();
      const called = [];
      const handler = async ({ id }) => {
        called.push(id);
        if (id === process.argv[2]) process.kill(process.pid, 'SIGKILL');
      };
      const run = await rowcall.run({ commitInterval: 1 }, { input: 'in.csv', runIdentifier: 'june', handler });
      await rowcall.close();
      await new Promise(setImmediate);
      const open = process.getActiveResourcesInfo().filter((it) => it !== 'Immediate').slice(stdio);
      console.log(JSON.stringify({ state: run.state, called, added: look().filter((it) => !before.includes(it)), open }));
    })();`,
  );

  expect((await workspace.spawn(process.execPath, 'program.cjs', '4').ended).code).toBeNull();
  const { stdout } = await workspace.spawn(process.execPath, 'program.cjs').ended;

  expect(JSON.parse(stdout)).toEqual({ state: 'COMPLETED', called: ['4', '5', '6'], added: [], open: [] });
});

test('closing saves the call in flight, and the next client goes on and redrives with its own closures', async () => {
  await using workspace = new Workspace();
  const data = workspace.path('store');
  const [job, submission] = [
    { maxFailures: 1, commitInterval: 1 },
    { input: rows(4), runIdentifier: 'june' },
  ];
  const first = await openRowcall({ data });
  const stopped = await first.run(job, {
    ...submission,
    async handler({ id }, ctx) {
      if (id === 1) ctx.reject('not yet');
      void first.close();
      await until('it is stopping', async () => (await collect(first.runs()))[0].state !== 'RUNNING');
      return { by: 'first' };
    },
  });
  await first.close();
  expect(stopped).toMatchObject({ result: 'STOPPED', rows: { succeeded: 1, rejected: 1 } });

  await using second = await openRowcall({ data });
  await expect(second.handle(stopped).redrive()).rejects.toThrow('redrive({ handler })');
  const run = await second.run(job, { ...submission, handler: () => ({ by: 'second' }) });
  await second.handle(run).redrive({ handler: () => ({ by: 'redrive' }) });

  const output = await collect(second.handle(run).rows());
  expect(output.map(({ by }) => by)).toEqual(['redrive', 'first', 'second', 'second']);
});

test('in a test, runs side by side keep their closures, which see the secrets and serve a redrive', async () => {
  await using rowcall = await startRowcall({ secrets: { KEY: 'sesame' } });
  let isFixed = false;
  const start = (name) =>
    rowcall.start(
      { maxFailures: 1 },
      {
        input: rows(2),
        runIdentifier: name,
        handler: ({ id }, ctx) => (id === 1 || isFixed ? { name, key: ctx.secret('KEY').length } : ctx.reject('no')),
      },
    );

  const handles = await Promise.all(['a', 'b'].map(start));
  await Promise.all(handles.map((handle) => handle.result()));
  isFixed = true;
  await handles[0].redrive();

  expect(await Promise.all(handles.map((handle) => collect(handle.rows())))).toEqual([
    [1, 2].map((id) => ({ id, name: 'a', key: 6 })),
    [{ id: 1, name: 'b', key: 6 }],
  ]);
});

test('a client of a server refuses a closure, and says why', async () => {
  await using client = connect(`127.0.0.1:${await freePort()}`);

  await expect(client.run({}, { input: rows(1), handler: () => {} })).rejects.toThrow('cannot be sent to a server');
});

describeWithPostgres('beside a server on the same store', () => {
  test('its runs show there, and the server neither takes them over nor redrives them', async () => {
    await using workspace = new Workspace();
    const database = await createDatabase();
    await using server = connect((await workspace.serve('--database', database)).address);
    await using rowcall = await openRowcall({ database });
    const began = Date.now();

    // It waits for longer than a lease lasts.
    const handler = ({ id }, ctx) =>
      id === 1 ? ctx.reject('no') : Date.now() - began < 7000 && ctx.retry({ after: 200 });
    const { id } = await rowcall.start({ maxFailures: 1 }, { input: rows(2), handler });

    expect(await server.handle(id).result()).toMatchObject({ state: 'COMPLETED', rows: { succeeded: 1, rejected: 1 } });
    await expect(server.handle(id).redrive()).rejects.toThrow('only that program can run it');
  });
});
