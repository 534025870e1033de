import { readFileSync } from 'node:fs';
import { readByPyarrow, testWithPyarrow, writtenByPyarrow } from '../../support/pyarrow';
import { Workspace } from '../../support/workspace';
import { calledIds, scoring } from '../scoring';

testWithPyarrow("a Parquet output has the types of the reply's schema and of input.types", async () => {
  await using setup = await scoring(2, {
    input: { file: 'in.csv', types: { id: 'INTEGER' } },
    output: { file: 'out.parquet' },
  });
  expect(await setup.work.rowcall('run', 'job.json')).toMatchObject({ code: 0 });
  expect(readByPyarrow(readFileSync(setup.work.path('out.parquet')))).toMatchObject({
    id: ['int64', '1', '2'],
    amount: ['string', '0', '1'],
    score: ['double', '0', '2'],
    flagged: ['bool', 'false', 'true'],
  });
});

testWithPyarrow('a value that breaks input.types is a bad row before its call, and a redrive mends it', async () => {
  await using setup = await scoring(0, {
    input: { file: 'in.csv', types: { stock: 'INTEGER', price: 'REAL', day: 'DATE_TIME' } },
    output: { file: 'out.parquet', fields: ['id', 'stock', 'price as cost', 'day'] },
    rejects: { file: 'bad.csv' },
    maxFailures: 1,
  });
  const { work, target } = setup;
  const output = () => readByPyarrow(readFileSync(work.path('out.parquet')));
  // Only the bad row shows that the point is between thousands, and that the day comes first.
  work.write('in.csv', 'id,stock,price,day\n1,5,1.234,01/02/2024\n2,lots,"2,5",13/02/2024\n');

  const { json: run } = await work.rowcall('run', 'job.json', '--json');
  expect(run.result).toBe('COMPLETED');
  expect(calledIds(target)).toEqual([1]);
  expect(work.read('bad.csv')).toMatch(/BAD_VALUE,"Column ""stock"": ""lots"" is not a number/);
  expect(output()).toMatchObject({ cost: ['double', '1234'], day: ['timestamp[us]', '2024-02-01 00:00:00.000000'] });

  work.write('bad.csv', work.read('bad.csv').replace('lots', '7'));
  expect(await work.rowcall('redrive', run.id, 'bad.csv')).toMatchObject({ code: 0 });
  expect(output()).toMatchObject({ stock: ['int64', '5', '7'], cost: ['double', '1234', '2.5'] });
});

testWithPyarrow('a long decimal is still a decimal after a script', async () => {
  await using work = new Workspace();
  work.write('in.parquet', writtenByPyarrow("{'n': [decimal.Decimal('12345678901234567890.1230')]}"));
  work.write('same.ts', 'export function consume(row, ctx) { ctx.route(row); }');
  await work.rowcall('run', '--input', 'in.parquet', '--script', 'same.ts', '--output', 'out.parquet');
  expect(readByPyarrow(readFileSync(work.path('out.parquet')))).toEqual({
    n: ['decimal128(38, 4)', '12345678901234567890.1230'],
  });
});

test('a table that is created for gRPC replies has the types of their schema', async () => {
  await using setup = await scoring(2, { output: { database: 'sqlite:shop.db', table: 'scores' } });
  const { work } = setup;
  expect(await work.rowcall('run', 'job.json')).toMatchObject({ code: 0 });
  const query = "SELECT name, type FROM pragma_table_info('scores') WHERE name IN ('score', 'tier', 'flagged')";
  work.write('types.json', { input: { database: 'sqlite:shop.db', query }, output: { file: '-' } });
  // Every score is a whole number, so only the schema can have made that column real.
  expect((await work.rowcall('run', 'types.json')).stdout).toBe('name,type\nscore,REAL\ntier,TEXT\nflagged,BOOLEAN\n');
});
