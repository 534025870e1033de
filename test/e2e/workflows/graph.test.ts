import { connect, Status } from '#sdk';
import { holdCalls } from '../../support/hold';
import { onBothStores } from '../../support/stores';
import { customers, scoredCustomers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

const states = ({ nodes }) => Object.fromEntries(nodes.map(({ name, state }) => [name, state]));
const source = (name, text = customers(3)) => ({ name, job: { input: { text } } });
const SINK = { script: { source: 'export function consume(row, ctx) { ctx.log(row.id); }' } };
const copy = (name, links, job = {}) => ({ name, ...links, job });

onBothStores((newStore) => {
  let work, client, target;
  beforeAll(async () => {
    work = new Workspace();
    work.write('files/.keep', '');
    client = connect((await work.serve(await newStore(), '--files', 'files')).address);
  });
  beforeEach(async () => (target = await startTarget()));
  afterEach(() => target.stop());
  afterAll(() => Promise.all([client.close(), work.close()]));

  test('rows flow along from, routes and supernodes, and several sources are concatenated', async () => {
    const split = `export function consume(row, ctx) { if (row.id === '2') ctx.route(row, 'odd'); else ctx.route(row); }`;
    const run = await client.run({
      variables: { day: { value: 'monday' } },
      nodes: [
        copy('last', { from: ['group', 'split.odd'] }, { output: { file: '{day}.csv', fields: ['id', 'tier'] } }),
        source('read'),
        copy('split', { from: ['read'] }, { script: { source: split.replace('row, ctx', 'row: any, ctx: any') } }),
        {
          name: 'group',
          from: ['split'],
          nodes: [
            copy('in'),
            copy('score', { from: ['in'] }, { grpc: target.grpc }),
            copy('log', { from: ['in'] }, SINK),
          ],
        },
      ],
    });
    expect(run).toMatchObject({ result: 'COMPLETED', message: '' });
    expect(work.read('files/monday.csv')).toBe('id,tier\n1,plain\n3,gold\n2,\n');
    expect(run.nodes.map(({ name }) => name)).toEqual([
      'read',
      'split',
      'group/in',
      'group/score',
      'group/log',
      'last',
    ]);
  });

  test('a failed node skips what depends on it, and a restart goes on inside it', async () => {
    await using other = await startTarget();
    target.before = ({ id }) => (id === 3 ? Promise.reject({ code: Status.INVALID_ARGUMENT }) : undefined);
    const workflow = {
      nodes: [
        source('read', customers(5)),
        copy('score', { from: ['read'] }, { grpc: target.grpc }),
        copy('write', { from: ['score'] }, { output: { file: 'scored.csv' } }),
        { ...source('tidy'), after: ['score'] },
        copy('aside', { from: ['read'] }, { grpc: other.grpc }),
      ],
    };
    const failed = await client.run(workflow, { runIdentifier: 'restart' });
    expect(failed).toMatchObject({ result: 'FAILED', message: expect.stringContaining('Node score failed: Line 4') });
    expect(states(failed)).toEqual({
      read: 'COMPLETED',
      score: 'FAILED',
      write: 'SKIPPED',
      tidy: 'SKIPPED',
      aside: 'COMPLETED',
    });

    const changed = structuredClone(workflow);
    changed.nodes[4].job.parameters = { region: 'EU' };
    expect(await client.run(changed, { runIdentifier: 'restart' })).toMatchObject({ result: 'RESTART_FAILED' });

    target.before = () => {};
    expect(await client.run(workflow, { runIdentifier: 'restart' })).toMatchObject({
      id: failed.id,
      result: 'COMPLETED',
    });
    expect(target.calls.map(({ id }) => id)).toEqual([1, 2, 3, 3, 4, 5]);
    expect(other.calls).toHaveLength(5);
    expect(work.read('files/scored.csv')).toBe(scoredCustomers(5));
  });

  test('a restart notices that the input of a finished node has been edited', async () => {
    target.before = ({ id }) => id === 2 && Promise.reject({ code: Status.INVALID_ARGUMENT });
    const workflow = {
      variables: { day: { value: 'tuesday' } },
      nodes: [
        copy('read', {}, { input: { file: '{day}.csv' } }),
        copy('score', { from: ['read'] }, { grpc: target.grpc }),
      ],
    };
    const run = (options) => client.run(workflow, { runIdentifier: 'edited', ...options });
    work.write('files/tuesday.csv', customers(3));
    const { id } = await run();
    work.write('files/tuesday.csv', customers(3));
    expect(await run()).toMatchObject({ result: 'FAILED', tries: 2 });

    target.before = () => {};
    work.write('files/tuesday.csv', customers(4));
    const edited = expect.stringContaining('in the finished node read, its input has been edited');
    expect(await run()).toMatchObject({ result: 'RESTART_FAILED', message: edited });

    const accepted = await run({ acceptChanges: true });
    expect(accepted).toMatchObject({ id, result: 'COMPLETED', rows: { total: 6 }, report: { warnings: [edited] } });
  });

  test('independent branches run side by side', async () => {
    const held = holdCalls(target);
    const branch = (name) => copy(name, { from: ['read'] }, { grpc: target.grpc });
    const handle = await client.start({ nodes: [source('read'), branch('a'), branch('b')] });
    await until('both branches call', () => target.inFlight === 2);
    held.release();
    expect(await handle.result()).toMatchObject({ result: 'COMPLETED', rows: { total: 9, succeeded: 9 } });
  });

  test('a redrive passes its rows to a later node, and that of a last node stands alone', async () => {
    target.before = ({ id }) => (id === 2 ? Promise.reject({ code: Status.INVALID_ARGUMENT }) : undefined);
    const scoring = (name) => copy(name, { from: ['read'] }, { grpc: target.grpc, maxFailures: 1 });
    const { id } = await client.run({
      nodes: [source('read'), scoring('used'), scoring('end'), copy('next', { from: ['used'] })],
    });
    target.before = () => {};
    const { nodes } = await (await client.handle(id).node('used')).redrive();
    expect(nodes.map(({ rows }) => rows.succeeded)).toEqual([3, 3, 2, 3]);
    expect(await (await client.handle(id).node('end')).redrive()).toMatchObject({
      result: 'COMPLETED',
      rows: { succeeded: 3 },
    });
  });

  test('activation and the choice of a node decide what runs', async () => {
    const workflow = {
      nodes: [
        source('read'),
        copy('learn', { from: ['read'], activation: { mode: 'TRAINING' } }),
        copy('report', { from: ['learn'] }),
        copy('apply', { from: ['read'], after: ['learn'], activation: { mode: 'EXECUTION' } }),
      ],
    };
    const completed = async (options) =>
      (await client.run(workflow, options)).nodes.filter(({ state }) => state === 'COMPLETED').map(({ name }) => name);
    expect(await completed({})).toEqual(['read', 'apply']);
    expect(await completed({ teach: true })).toEqual(['read', 'learn', 'report']);
    expect(await completed({ teach: true, node: 'learn' })).toEqual(['read', 'learn']);
  });

  test('Deactivate frees a chain from its end, up to a node that is still needed', async () => {
    const off = { P: { variables: { Deactivate: { value: 'false' } } } };
    const workflow = {
      deactivate: true,
      nodes: [
        source('read'),
        copy('a', { from: ['read'] }),
        copy('b', { from: ['a'] }),
        copy('kept', { from: ['read'], ports: off }),
      ],
    };
    const freed = ({ nodes }) => nodes.filter(({ deactivated }) => deactivated).map(({ name }) => name);
    expect(freed(await client.run(workflow))).toEqual(['a', 'b']);
    expect(freed(await client.run(workflow, { deactivate: true }))).toEqual(['read', 'a', 'b', 'kept']);
    expect(freed(await client.run(workflow, { deactivate: false }))).toEqual([]);
  });

  test.each([
    ['a cycle', [copy('a', { from: ['b'] }), copy('b', { from: ['a'] })], 'cycle: a waits for b waits for a'],
    ['an unknown name', [source('a'), copy('b', { from: ['c'] })], 'names the node "c", which does not exist'],
    ['a name used twice', [source('a'), source('a')], 'Two nodes are called a'],
    ['a node with no rows', [copy('a')], 'Node a has no rows'],
    ['a route of no script', [source('a'), copy('b', { from: ['a.x'] })], 'only a script has routes'],
    [
      'one file for two nodes',
      ['a', 'b'].map((name) => copy(name, {}, { ...source(name).job, output: { file: 'x.csv' } })),
      'Nodes a and b both write',
    ],
    [
      'a syntax error',
      [source('a'), copy('b', { from: ['a'] }, { script: { source: 'export function consume( {' } })],
      'Node b: ',
    ],
    [
      'the output of a script that never routes',
      [source('a'), copy('b', { from: ['a'] }, SINK), copy('c', { from: ['a', 'b'] })],
      'Node c reads b, whose script never calls ctx.route',
    ],
    ['a missing file', [copy('a', {}, { input: { file: 'none.csv' } })], 'Node a: Cannot read none.csv'],
    [
      'a bad later node',
      [source('a'), copy('b', { from: ['a'] }, { output: { file: 'no/x.csv' } })],
      'Node b: Cannot write',
    ],
  ])('%s is refused before anything runs', async (_, nodes, message) => {
    await expect(client.run({ name: 'refused', nodes })).rejects.toMatchObject({
      code: Status.INVALID_ARGUMENT,
      message: expect.stringContaining(message),
    });
    expect((await client.scheduler.listRuns({ name: 'refused' })).runs).toEqual([]);
  });
});
