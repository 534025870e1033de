import { connect } from '#sdk';
import { collect } from '../../support/collect';
import { holdCalls } from '../../support/hold';
import { onBothStores } from '../../support/stores';
import { customers, startTarget } from '../../support/target';
import { until } from '../../support/until';
import { sqliteWarehouse } from '../../support/warehouse';
import { Workspace } from '../../support/workspace';
import { HEADER, rows, watchFolder } from './watching';

onBothStores((newStore) => {
  let work, client, name, db;
  let folders = 0;

  beforeAll(async () => {
    work = new Workspace();
    client = connect((await work.serve(await newStore(), '--files', '.')).address);
  });
  beforeEach(() => {
    name = `inbox${++folders}`;
    db = sqliteWarehouse(work.path(`${name}.db`));
  });
  afterEach(() => client.definitions.delete(name));
  afterAll(() => Promise.all([client.close(), work.close()]));

  const loadFolder = (output) =>
    watchFolder({ client, work, target: {} }, name, { output: { database: db.database, table: 't', ...output } });
  const count = async () => Number(await db.rows('SELECT count(*) FROM t'));
  const reload = (file) => client.definitions.reload(file, name);

  test('a file that repeats rows is held wherever they lie, and one that shares a few is taken', async () => {
    const inbox = await loadFolder();
    inbox.write('first.csv', HEADER + rows(1, 3000));
    await inbox.completes(3000);
    const repeats = {
      'newest-first.csv': rows(5001, 5200) + rows(1, 3000),
      'window.csv': rows(2701, 5700),
      'corrected.csv': rows(1, 3000).replace('1,Shop', '1,Store'),
      'shortened.csv': rows(1, 3000).replace('\n2000,Shop', '\n2000,S'),
      'next.csv': rows(2998, 3099),
      'newer-on-top.csv': rows(7001, 7100) + rows(1, 2),
    };
    for (const [file, text] of Object.entries(repeats)) inbox.write(file, HEADER + text);
    inbox.write('few.csv', HEADER + rows(4001, 4050) + rows(1500) + rows(4051, 4099));
    for (const file of Object.keys(repeats)) expect((await inbox.becomes(file, 'HELD')).message).toContain('first.csv');
    await inbox.completes(3100);

    inbox.write('next.csv', HEADER + rows(3001, 3099));
    await inbox.completes(3199);
    expect(await count()).toBe(3199);
  });

  test('a window that rolls on at one path is held, and so is a copy whose old rows come last', async () => {
    const inbox = await loadFolder();
    inbox.write('log.csv', HEADER + rows(1, 400));
    await inbox.completes(400);
    inbox.write('log.csv', HEADER + rows(201, 600));
    await inbox.becomes('log.csv', 'HELD');
    inbox.write('log.csv', HEADER + rows(1, 401));
    inbox.write('copy.csv', HEADER + rows(501, 509));
    await inbox.completes(410);
    inbox.append('copy.csv', rows(1, 20));
    await inbox.becomes('copy.csv', 'HELD');
    expect(await count()).toBe(410);
  });

  test('an edit in the middle that keeps the length is held, also once the file grows', async () => {
    const inbox = await loadFolder();
    const text = HEADER + rows(1, 15_000);
    inbox.write('log.csv', text);
    await inbox.completes(15_000);
    inbox.write('log.csv', text.replace('\n7500,Shop,1', '\n7500,Shop,2'));
    await inbox.becomes('log.csv', 'HELD');
    inbox.append('log.csv', rows(15_001));
    inbox.write('later.csv', HEADER + rows(20_000));
    await inbox.completes(15_001);
    expect(await inbox.files()).toMatchObject([{ state: 'TAKEN' }, { state: 'HELD', rows: 15_000 }]);
  });

  test('such an edit is held too if it comes together with an append', async () => {
    const inbox = await loadFolder();
    const text = HEADER + rows(1, 15_000);
    inbox.write('log.csv', text);
    await inbox.completes(15_000);
    inbox.write('log.csv', text.replace('\n7500,Shop,1', '\n7500,Shop,2') + rows(15_001));
    await inbox.becomes('log.csv', 'HELD');
    expect(await count()).toBe(15_000);
  });

  test('a reload waits for the rollback of any file with its rows, and that file then needs a reload', async () => {
    const inbox = await loadFolder();
    inbox.write('a.csv', HEADER + rows(1, 10));
    await inbox.completes(10);
    inbox.write('b.csv', HEADER + rows(4, 13));
    await inbox.becomes('b.csv', 'HELD');
    await expect(reload('b.csv')).rejects.toThrow(/a\.csv are still loaded, in batch 1/);

    await client.batches.rollback(db.database, 1);
    const waiting = await collect(client.definitions.files({ trigger: name, states: ['NEEDS_RELOAD'] }));
    expect(waiting).toMatchObject([{ path: inbox.path('a.csv'), message: expect.stringContaining('Batch 1') }]);

    // Both are released before either is loaded, and only the first gets in.
    await client.definitions.setEnabled(name, false);
    for (const file of ['a.csv', 'b.csv']) await reload(file);
    await client.definitions.setEnabled(name, true);
    await inbox.becomes('b.csv', 'HELD');
    await inbox.completes(20);
    expect(await inbox.files()).toMatchObject([{ state: 'TAKEN' }, { state: 'HELD' }]);
    expect(await count()).toBe(10);
  });

  test('a load that skips the keys that it has takes copies, windows and edited files', async () => {
    const inbox = await loadFolder({ key: ['id'], onConflict: 'SKIP' });
    inbox.write('a.csv', HEADER + rows(1, 10));
    await inbox.completes(10);
    inbox.write('b.csv', HEADER + rows(1, 12));
    await inbox.completes(22);
    inbox.write('a.csv', HEADER + rows(4, 13));
    await inbox.completes(32);
    expect(await inbox.files()).toMatchObject([{ state: 'TAKEN' }, { state: 'TAKEN' }]);
    expect(await count()).toBe(13);
  });

  test('a firing follows its run when that is restarted, and the rows after it go on', async () => {
    using target = await startTarget();
    target.before = () => Promise.reject({ code: 3, details: 'not today' });
    const inbox = await watchFolder({ client, work, target }, name);
    inbox.write('log.csv', HEADER + rows(1));
    await inbox.becomes('log.csv', 'FAILED');

    using hold = holdCalls(target);
    const restarted = client.handle((await inbox.firings())[0].run).redrive();
    await hold.reached(1);
    expect(await inbox.firings()).toMatchObject([{ state: 'RUNNING', message: '' }]);
    inbox.append('log.csv', rows(2));
    hold.release();
    await restarted;
    await inbox.completes(2);
    expect(target.calls.map(({ id }) => id)).toEqual([1, 1, 2]);
  });

  test('a schedule keeps its state when another is inserted, and succeeds when its run is restarted', async () => {
    using target = await startTarget();
    target.before = () => Promise.reject({ code: 14, details: 'down' });
    const [yearly, leap] = ['0 0 1 1 *', '0 0 29 2 *'].map((expression) => ({ cron: { expression } }));
    const job = { name, input: { text: customers(1) }, grpc: target.grpc, retry: { attempts: 1 } };
    await client.definitions.apply({ ...job, triggers: [leap] });
    await client.definitions.setEnabled(name, false);
    const [{ scheduledTime }] = await client.definitions.fire(name);
    const firings = (state) => collect(client.definitions.firings({ trigger: name, state }));
    const { run } = await until('it has failed', async () => (await firings('FAILED'))[0]);

    target.before = () => {};
    await client.scheduler.restartRun({ id: run });
    await client.handle(run).result();
    expect(await client.definitions.apply({ ...job, triggers: [yearly, leap] })).toMatchObject([
      { enabled: true, lastSuccessTime: undefined },
      { enabled: false, lastSuccessTime: scheduledTime },
    ]);
    expect(await firings()).toMatchObject([{ trigger: `${name}/1`, state: 'COMPLETED', message: '' }]);
  });
});
