import { existsSync } from 'node:fs';
import { Status } from 'nice-grpc-common';
import { freePort } from '../../../../../test/support/ports';
import { addressOf, ENGINES, into, warehouse } from '../fixtures/warehouse';

describe.each(ENGINES)('%s', (engine) => {
  let db;
  beforeAll(async () => {
    db = await warehouse(
      engine,
      'CREATE TABLE t (id int NOT NULL UNIQUE, amount real, day date, twice int GENERATED ALWAYS AS (id * 2) STORED, ebatch int)',
      'CREATE TABLE "Plain" (id int)',
    );
  });

  test.each([
    [into('t', ['id', 'amout'], []), 'mapping: {amount: "amout"}'],
    [into('t', ['id', 'ID'], []), 'from both "id" and "ID"'],
    [into('t', ['id', 'twice'], []), 'generates "twice" itself'],
    [into('t', ['id', 'ebatch'], []), "gets the batch's number"],
    [into('t', ['amount'], []), 'needs a value for "id"'],
    [into('t', ['id'], [], { mapping: { price: 'id' } }), 'has no column "price"'],
    [into('t', ['id'], [], { parameters: { amount: 'lots' } }), 'parameters.amount: "lots" is not a number'],
    [into('t', ['id'], [], { onConflict: 'SKIP' }), 'needs output.key'],
    [into('t', [], [], { key: ['day'] }), 'CREATE UNIQUE INDEX "t_key" ON "t" ("day");'],
    [into('t', ['id', 'day'], [['1', '03/04/2025']]), 'in.csv, line 2, column "day"'],
    [into('Plain', [], []), 'ALTER TABLE "Plain" ADD COLUMN ebatch'],
    [into('new', ['a'], [], { key: ['b'] }), 'has no column "b"'],
    [into('rowcall_batches', ['a'], []), 'are taken'],
  ])('refusal %#', async (destination, message) => {
    await expect(db.check(destination)).rejects.toMatchObject({
      code: Status.INVALID_ARGUMENT,
      message: expect.stringContaining(message),
    });
  });

  test('gives the conventions of rows that fit', async () => {
    expect(await db.check(into('t', ['id', 'day'], [['1', '13/04/2025']]))).toMatchObject([
      { day: { dayFirst: true } },
    ]);
  });

  test("refuses rowcall's own store", async () => {
    const store = await warehouse(engine, 'CREATE TABLE rowcall_executor_migrations (id int)');
    await expect(store.check(into('t', ['a'], []))).rejects.toThrow('own store');
  });
});

test('a check makes no SQLite file, and needs its folder', async () => {
  const db = await warehouse('SQLite');
  const rows = into('t', ['a'], [['1']]);
  await db.check(rows);
  expect(existsSync(db.address.database)).toBe(false);
  await expect(db.check(rows, { address: addressOf(`${db.address.database}/x.db`) })).rejects.toThrow(
    /the folder .* does not exist/,
  );
});

test('tells an outage from a mistake, and shows no password', async () => {
  const db = await warehouse('PostgreSQL');
  const failure = (database) => db.check([], { address: addressOf(database) }).catch((error) => error);
  process.env.ROWCALL_SECRET_PW = 'hunter2';
  const errors = [
    await failure(`postgres://me:{secret:PW}@127.0.0.1:${await freePort()}/x`),
    await failure(db.address.database.replace('rowcall@', 'hunter2:hunter2@')),
    await failure('host=localhost password=hunter2'),
    await failure('postgres://me:hunter2{@127.0.0.1/x'),
  ];
  expect(errors.map(({ code }) => code)).toEqual([Status.UNAVAILABLE, ...Array(3).fill(Status.INVALID_ARGUMENT)]);
  expect(errors.map(({ message, cause }) => `${message} ${cause}`).join()).not.toContain('hunter2');
});
