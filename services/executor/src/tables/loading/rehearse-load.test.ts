import { ENGINES, into, warehouse } from '../fixtures/warehouse';

const reasons = (rejects) => rejects.map(({ line, code }) => `${line} ${code}`);

/** What a rehearsal refuses, which must be what the load then does. */
async function rehearsed(db, fields, cells) {
  const rejects = await db.rehearse(into('t', fields, cells));
  expect(await db.rows('SELECT count(*) FROM t')).toEqual(['0']);
  const outcome = await db.load(into('t', fields, cells), { allowance: cells.length });
  expect(reasons(rejects)).toEqual(reasons(outcome.rejects));
  return rejects;
}

test.each(ENGINES)('%s: a missing value is refused where the column has no default', async (engine) => {
  const db = await warehouse(
    engine,
    'CREATE TABLE t (n int NOT NULL, s text NOT NULL, d int NOT NULL DEFAULT 7, ebatch int)',
  );
  const good = ['1', '', ''];
  const rejects = await rehearsed(db, ['n', 's', 'd'], [good, good.with(0, ''), good.with(1, null), good.with(0, 'x')]);
  expect(reasons(rejects)).toEqual(['3 REFUSED', '4 REFUSED', '5 BAD_VALUE']);
  expect(rejects[0].message).toBe('Table t: Column "n": it needs a value.');
});

test('PostgreSQL: lengths count characters, also in a domain, and spare spaces do not count', async () => {
  const db = await warehouse(
    'PostgreSQL',
    'CREATE DOMAIN code AS char(2)',
    'CREATE DOMAIN country AS code',
    'CREATE TABLE t (a varchar(3), b country, c varchar, ebatch int)',
  );
  const good = ['😀é😀', 'no   ', 'of any length'];
  const rejects = await rehearsed(db, ['a', 'b', 'c'], [good, good.with(0, 'four'), good.with(1, 'no r')]);
  expect(reasons(rejects)).toEqual(['3 REFUSED', '4 REFUSED']);
  expect(rejects[0].message).toBe('Table t: Column "a": "four" is longer than 3 characters.');
});

test('PostgreSQL: a missing value is left to a trigger that may fill it', async () => {
  const db = await warehouse(
    'PostgreSQL',
    'CREATE TABLE t (n int NOT NULL, ebatch int)',
    'CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.n := 1; RETURN new; END $$',
    'CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION fill()',
  );
  expect(await rehearsed(db, ['n'], [['']])).toEqual([]);
});

test('SQLite: a length is no limit, but a value that would be changed is bad', async () => {
  const db = await warehouse('SQLite', 'CREATE TABLE t (a varchar(1), s string, ebatch int)');
  const good = ['long', '123'];
  expect(reasons(await rehearsed(db, ['a', 's'], [good, good.with(1, '00123')]))).toEqual(['3 BAD_VALUE']);
});
