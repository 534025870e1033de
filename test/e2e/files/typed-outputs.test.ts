import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { readByPyarrow, testWithPyarrow, writtenByPyarrow } from '../../support/pyarrow';
import { postgresWarehouse } from '../../support/warehouse';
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

test('a misspelled column in input.types is refused in a job that only converts, and in a gRPC job', async () => {
  const input = { file: 'in.csv', types: { ID: 'INTEGER', amuont: 'REAL' } };
  await using setup = await scoring(1, { input });
  const { work } = setup;
  work.write('convert.json', { input, output: { file: 'out.parquet' } });
  const refusal = { code: 2, stderr: expect.stringContaining('input.types: there is no column "amuont"') };
  const runs = ['convert.json', 'job.json'].map((job) => work.rowcall('run', job, '--data', `${job}.data`));
  expect(await Promise.all(runs)).toMatchObject([refusal, refusal]);
});

testWithPyarrow("a Parquet output has the types of a PostgreSQL query's columns", async () => {
  await using work = new Workspace();
  const columns = {
    '1::int2': ['int64', '1'],
    '9223372036854775807::int8': ['int64', '9223372036854775807'],
    '1::float4': ['double', '1'],
    "'-Infinity'::float8": ['double', '-inf'],
    '1.50::numeric': ['decimal128(38, 2)', '1.50'],
    'true::bool': ['bool', 'true'],
    "'2024-02-29'::date": ['date32[day]', '2024-02-29'],
    "'08:30:00.5'::time": ['time64[us]', '08:30:00.500000'],
    'NULL::time': ['time64[us]', null],
    "'2024-02-29 08:30'::timestamp": ['timestamp[us]', '2024-02-29 08:30:00.000000'],
    "'2024-02-29 08:30+02'::timestamptz": ['timestamp[us, tz=UTC]', '2024-02-29 06:30:00.000000Z'],
    "'\\x00ff'::bytea": ['binary', '00ff'],
    "md5('')::uuid": ['extension<arrow.uuid>', 'd41d8cd98f00b204e9800998ecf8427e'],
    "'7'::jsonb": ['extension<arrow.json>', '7'],
    'ARRAY[1, NULL]': ['extension<arrow.json>', '[1,null]'],
    "'007'::varchar": ['string', '007'],
    "'08:30+02'::timetz": ['string', '08:30:00+02'],
    "'1 month'::interval": ['string', 'P1M'],
  };
  const query = `SELECT ${Object.keys(columns)
    .map((value, i) => `${value} AS c${i}`)
    .join(', ')}`;
  const { database } = await postgresWarehouse();
  work.write('job.json', { input: { database, query }, output: { file: 'out.parquet' } });
  expect(await work.rowcall('run', 'job.json')).toMatchObject({ code: 0 });
  expect(Object.values(readByPyarrow(readFileSync(work.path('out.parquet'))))).toEqual(Object.values(columns));
});

testWithPyarrow('each kind of field in a gRPC reply has its Parquet type', async () => {
  const fields = [
    ['sint32', -1, 'int64', '-1'],
    ['int64', '9223372036854775807', 'int64', '9223372036854775807'],
    ['uint64', '18446744073709551615', 'decimal128(38, 0)', '18446744073709551615'],
    ['float', 1.5, 'double', '1.5'],
    ['string', 'AP8=', 'string', 'AP8='],
    ['bytes', Buffer.of(0, 255), 'binary', '00ff'],
    ['bytes', undefined, 'binary', ''],
    ['Colour', 1, 'string', 'BLUE'],
    ['repeated int32', [1, 2], 'extension<arrow.json>', '[1,2]'],
    ['map<string, bool>', { a: true }, 'extension<arrow.json>', '{"a":true}'],
    ['google.protobuf.BytesValue', { value: Buffer.of(1) }, 'binary', '01'],
    ['google.protobuf.Int64Value', undefined, 'int64', null],
    ['google.protobuf.Timestamp', { seconds: 1, nanos: 1 }, 'timestamp[ns, tz=UTC]', '1970-01-01 00:00:01.000000001Z'],
    ['google.protobuf.Duration', { seconds: 90 }, 'string', '90s'],
  ];
  await using work = new Workspace();
  const imports = ['wrappers', 'timestamp', 'duration'].map((name) => `import "google/protobuf/${name}.proto";`);
  work.write(
    'all.proto',
    `syntax = "proto3"; ${imports.join(' ')} service All { rpc Get(Ask) returns (Reply); }
    enum Colour { RED = 0; BLUE = 1; } message Ask { string id = 1; }
    message Reply { ${fields.map(([type], i) => `${type as string} f${i} = ${i + 1};`).join(' ')} }`,
  );
  const reply = Object.fromEntries(fields.map(([, value], i) => [`f${i}`, value]));
  const server = new Server();
  using _ = { [Symbol.dispose]: () => server.forceShutdown() };
  server.addService(loadSync(work.path('all.proto')).All, { Get: (_, respond) => respond(null, reply) });
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
  const grpc = { address: `127.0.0.1:${port}`, method: 'All/Get', proto: 'all.proto' };
  work.write('job.json', { input: { text: 'id\na1\n' }, grpc, output: { file: 'out.parquet' } });
  expect(await work.rowcall('run', 'job.json')).toMatchObject({ code: 0 });
  const [, ...written] = Object.values(readByPyarrow(readFileSync(work.path('out.parquet'))));
  expect(written).toEqual(fields.map((field) => field.slice(2)));
});
