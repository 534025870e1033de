import { Status } from 'nice-grpc-common';
import { fileVariables } from '#job/templates/file-variables';
import { ENGINES, gate, into, warehouse } from '../fixtures/warehouse';
import { ebatchOf } from '../loading/ebatch';

describe('names', () => {
  const nameOf = (file, eddFile) => {
    const variables = fileVariables(`/live/HOBO/${file}`, { mtime: new Date('2020-05-26T23:59:00Z') });
    variables.set('replacements', "^(?'a'[^-.]*).* => ${a}-*");
    return ebatchOf({ eddFile }, { jobName: 'HOBO', runId: 'r1', variables })?.eddFile;
  };

  test.each([
    ['rainfall-2020-05-26.csv', undefined, '/live/HOBO/rainfall-2020-05-26.csv'],
    [
      'rainfall-2020-05-26.csv',
      '{folderWatcherPath}/{fileNameWithoutExtension => replacements}.{fileExtension}',
      '/live/HOBO/rainfall-*.csv',
    ],
    [
      'rainfall.csv',
      '{folderWatcherPath}/{fileNameWithoutExtension}-{fileLastWriteTimeUtc:yyyy-MM-dd}.{fileExtension}',
      '/live/HOBO/rainfall-2020-05-26.csv',
    ],
    ['rainfall.csv', '', undefined],
  ])('%s with %j is %s', (file, eddFile, expected) => {
    expect(nameOf(file, eddFile)).toBe(expected);
  });

  test('with no file, a batch is named after its run', () => {
    const context = { jobName: 'HOBO', runId: 'r1', variables: new Map() };
    expect(ebatchOf(undefined, context)).toEqual({ eddFile: 'r1', eddType: 'Live HOBO', reuse: true });
  });
});

const named = (eddFile, reuse = true) => ({ ebatch: { eddFile, eddType: 'Live test', reuse } });
const one = (table, id) => into(table, ['id'], [[id]]);
const family = (onDelete) => [
  'CREATE TABLE sites (id int PRIMARY KEY, ebatch int)',
  `CREATE TABLE samples (id int REFERENCES sites ON DELETE ${onDelete}, ebatch int)`,
];

describe.each(ENGINES)('%s', (engine) => {
  test('reuses the number of a name, unless told not to or rolled back', async () => {
    const db = await warehouse(engine);
    const load = async (settings) => (await db.load(one('t', 1), settings)).ebatch;
    expect([
      await load(named('a')),
      await load(named('b')),
      await load({ ...named('a'), id: 'x' }),
      await load(named('b', false)),
    ]).toEqual([1, 2, 1, 3]);
    await db.rollBack(1);
    expect(await load(named('a'))).toBe(4);
    expect((await db.batches({ eddFile: 'b' })).map(({ ebatch }) => ebatch)).toEqual([3, 2]);
    expect(await db.batches({ runId: 'run of x' })).toMatchObject([
      { ebatch: 1, eddFile: 'a', rows: 2, runs: [expect.any(String), 'run of x'], rollbackDate: expect.any(Date) },
    ]);
  });

  test('loads at once share the number of their name, and the table that they create', async () => {
    const db = await warehouse(engine);
    const [a, b, alsoA] = await Promise.all(['a', 'b', 'a'].map((name) => db.load(one('t', 1), named(name))));
    expect(alsoA.ebatch).toBe(a.ebatch);
    expect(b.ebatch).not.toBe(a.ebatch);
    expect(await db.rows('SELECT count(*) FROM t')).toEqual(['3']);
  });

  test('a rollback takes no rows unasked that a later batch has skipped', async () => {
    const db = await warehouse(engine);
    const skipping = (...ids) =>
      into(
        't',
        ['id'],
        ids.map((id) => [id]),
        { key: ['id'], onConflict: 'SKIP' },
      );
    await db.load(skipping(1, 2), named('a'));
    await db.load(skipping(2, 3), named('b'));
    await db.load(skipping(4), named('c'));

    await expect(db.rollBack(1)).rejects.toThrow('batch 2 skipped rows that were there already');
    expect(await db.rows('SELECT count(*) FROM t')).toEqual(['4']);
    await db.rollBack(1, false, { despiteSkips: true });
    await db.rollBack(2);
    expect(await db.rows('SELECT id FROM t')).toEqual(['4']);
  });

  test('a rollback removes one batch, children first, and can be repeated', async () => {
    const db = await warehouse(engine, ...family('RESTRICT'));
    for (const id of [1, 2]) await db.load([one('sites', id), one('samples', id)], named(`${id}`));
    const counts = [/samples$/, /sites$/].map((name) => ({
      table: expect.stringMatching(name),
      rows: 1,
      missing: false,
      restored: 0,
      skipped: 0,
    }));
    expect((await db.rollBack(1, true)).tables).toEqual(counts);
    expect((await db.rollBack(1)).tables).toEqual(counts);
    expect(await db.rows('SELECT * FROM sites UNION ALL SELECT * FROM samples')).toEqual(['2 2', '2 2']);
    expect(await db.rollBack(1)).toMatchObject({ alreadyRolledBack: true, tables: [] });
    await expect(db.rollBack(9)).rejects.toMatchObject({ code: Status.NOT_FOUND });
  });

  test.each(['NO ACTION', 'CASCADE', 'SET NULL'])(
    'a rollback spares the children of other batches under %s',
    async (action) => {
      const db = await warehouse(engine, ...family(action));
      await db.load([one('sites', 1), one('samples', 1)], named('a'));
      await db.load(one('samples', 1), named('b'));
      await expect(db.rollBack(1)).rejects.toThrow(/table \S*samples has rows from outside the batch/);
      expect(await db.rows('SELECT * FROM samples ORDER BY ebatch')).toEqual(['1 1', '1 2']);
    },
  );

  test('a rollback changes nothing if a table keeps a row', async () => {
    const keep =
      engine === 'SQLite'
        ? 'CREATE TRIGGER keep BEFORE DELETE ON sites BEGIN SELECT RAISE(IGNORE); END'
        : 'CREATE RULE keep AS ON DELETE TO sites DO INSTEAD NOTHING';
    const db = await warehouse(engine, ...family('RESTRICT'), keep);
    await db.load([one('sites', 1), one('samples', 1)]);
    await expect(db.rollBack(1)).rejects.toThrow('sites keeps some of its rows');
    expect(await db.rows('SELECT * FROM samples')).toEqual(['1 1']);
  });

  test('a rollback spares rows that had its number from elsewhere', async () => {
    const db = await warehouse(engine, ...family('RESTRICT'), 'INSERT INTO sites VALUES (9, 1)');
    await db.load(one('sites', 1));
    await expect(db.rollBack(1)).rejects.toThrow('but 2 have its number');
  });

  test('a rollback waits for a load into its batch, and removes those rows too', async () => {
    const db = await warehouse(engine);
    await db.load(one('t', 1));
    const busy = gate();
    const load = db.load(one('t', 2), { approve: busy.wait });
    await busy.reached;
    const rollback = db.rollBack(1);
    await db.batches();
    busy.release();
    await load;
    expect((await rollback).tables).toMatchObject([{ rows: 2 }]);
    expect(await db.rows('SELECT * FROM t')).toEqual([]);
  });
});
