import { describeWithPostgres } from '../../support/stores';
import { postgresWarehouse, sqliteWarehouse } from '../../support/warehouse';
import { shareServer } from '../resilience/shared-server';

const server = shareServer();
let databases = 0;

const source = `
  export function beginBatch(ctx) { ctx.state.seen = []; ctx.state.total = 0; }
  export function consume(row, ctx) {
    const amount = Number(row.amount);
    if (Number.isNaN(amount)) throw new Error('no amount');
    if (ctx.state.seen.includes(row.id)) return;
    ctx.state.seen.push(row.id);
    ctx.state.total += amount;
    ctx.route({ id: Number(row.id), amount });
  }
  export function drain(ctx) { ctx.route({ name: 'all', total: ctx.state.total }, 'totals'); }`;

describe.each([
  ['SQLite', describe, () => sqliteWarehouse(server.files.path(`${++databases}.db`))],
  ['PostgreSQL', describeWithPostgres, postgresWarehouse],
])('a script that dedupes and totals', (name, describeDatabase, newWarehouse) => {
  /** The first row with id 2 is rejected, so that its duplicate is loaded. */
  async function load(
    db,
    { output, totals, ...more } = {},
    text = 'id,amount\n1,10\n2,x\n2,20\n',
    result = 'COMPLETED',
  ) {
    const tables = {
      output: { database: db.database, table: 'orders', ...output },
      routes: { totals: { table: 'totals', ...totals } },
    };
    const run = await server.client.run({ input: { text }, script: { source }, maxFailures: 1, ...tables, ...more });
    expect(run.result).toBe(result);
    return (row = '2,500') =>
      server.client.handle(run.id).redrive({ corrections: Buffer.from(`id,amount,_line\n${row},3\n`) });
  }
  const contents = async (db) => [
    ...(await db.rows('SELECT id, amount FROM orders ORDER BY id, amount')),
    ...(await db.rows('SELECT name, total FROM totals ORDER BY total')),
  ];
  const noBatch = { ebatch: { eddFile: '' } };
  const keyed = (onConflict) => ({ output: { key: ['id'], onConflict }, totals: { key: ['name'], onConflict } });

  describeDatabase(`in ${name}`, () => {
    test.each([
      ['by default', {}],
      ['with no batch', noBatch],
      ['with keys', keyed('REJECT')],
      ['with SKIP', keyed('SKIP')],
      ['with UPDATE', { ...keyed('UPDATE'), ...noBatch }],
    ])('leaves the tables as its files after a redrive, %s', async (_, settings) => {
      const db = await newWarehouse();
      const redrive = await load(db, settings);
      expect(await redrive()).toMatchObject({ result: 'COMPLETED', rows: { rejected: 0 } });
      expect(await contents(db)).toEqual(['1 10', '2 500', 'all 510']);
    });

    test('adds nothing to the corrected tables when the uncorrected input is loaded again', async () => {
      const db = await newWarehouse();
      await (
        await load(db)
      )();
      for (const _ of ['second', 'third']) await load(db, {}, undefined, 'ALREADY_COMPLETE');
      expect(await contents(db)).toEqual(['1 10', '2 500', 'all 510']);
    });

    test("leaves another load's equal rows in the batch, and its count right", async () => {
      const db = await newWarehouse();
      const shared = { ebatch: { eddFile: 'orders' } };
      await load(db, shared, 'id,amount\n2,20\n');
      await (
        await load(db, shared)
      )();
      expect(await contents(db)).toEqual(['1 10', '2 20', '2 500', 'all 20', 'all 510']);
      expect(await db.rows('SELECT row_count FROM rowcall_batches')).toEqual(['5']);
    });

    test('changes nothing while another row refers to a replaced one, and goes on once none does', async () => {
      const db = await newWarehouse();
      const redrive = await load(db, keyed('REJECT'));
      await db.sql('CREATE TABLE notes (id bigint REFERENCES orders (id) ON DELETE CASCADE)');
      await db.sql('INSERT INTO notes VALUES (1), (2)');
      const failed = await redrive();
      expect(failed).toMatchObject({ result: 'FAILED', message: expect.stringContaining('notes refer to those') });
      expect(await contents(db)).toEqual(['1 10', '2 20', 'all 30']);

      await db.sql('DELETE FROM notes WHERE id = 2');
      expect(await server.client.handle(failed.id).redrive()).toMatchObject({ result: 'COMPLETED' });
      expect(await contents(db)).toEqual(['1 10', '2 500', 'all 510']);
      expect(await db.rows('SELECT id FROM notes')).toEqual(['1']);
    });

    test('fails where a row to replace has been edited in the table', async () => {
      const db = await newWarehouse();
      const redrive = await load(db);
      await db.sql('UPDATE totals SET total = 31');
      expect((await redrive()).message).toContain('totals have been changed or deleted');
    });
  });
});
