import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from '#sdk';
import { startTarget } from '../../support/target';
import { sqliteWarehouse } from '../../support/warehouse';
import { Workspace } from '../../support/workspace';
import { watchFolder } from './watching';

const work = new Workspace();
const site = sqliteWarehouse(work.path('site.db'));
let client, target;

beforeAll(async () => {
  await site.sql('CREATE TABLE scripted (day date, amount real, ebatch integer)');
  await site.sql('CREATE TABLE replied (id integer, amount real, ebatch integer)');
  target = await startTarget();
  client = connect((await work.serve('--files', '.')).address);
});
afterAll(async () => {
  target.stop();
  await Promise.all([client.close(), work.close()]);
});

const watch = (name, settings) => watchFolder({ client, work, target }, name, { grpc: undefined, ...settings });
const into = (table, more) => ({ table, database: 'site.db', ...more });
const routing = (row, more) => ({ source: `export const consume = (row, ctx) => ctx.route(${row});`, ...more });
const TYPED = { types: { day: 'DATE_TIME', amount: 'REAL' } };
const RENAMING = routing('{ day: row.d, amount: row.v }');

test.each([
  ['renamed', { input: TYPED, output: into('renamed', { fields: ['d as day', 'v as amount'] }) }],
  ['scripted', { script: RENAMING, output: into('scripted') }],
  [
    'chained',
    {
      nodes: [
        { name: 'rename', job: { script: RENAMING } },
        { name: 'load', from: ['rename'], job: { input: TYPED, output: into('chained') } },
      ],
    },
  ],
])('appended rows are read as the earlier ones were, when %s on their way to a table', async (name, job) => {
  const inbox = await watch(name, job);
  inbox.write('a.csv', 'd,v\n04.13.2025,"1.234,5"\n');
  await inbox.completes(1);
  inbox.append('a.csv', '05.05.2025,7\n');
  await inbox.completes(2);
  inbox.append('a.csv', '03.05.2025,2.500\n');
  await inbox.completes(3);
  expect(await site.rows(`SELECT date(day), amount FROM ${name}`)).toEqual([
    '2025-04-13 1234.5',
    '2025-05-05 7',
    '2025-03-05 2500',
  ]);
});

test("the text of a service's replies is read as its earlier replies were", async () => {
  const amounts = ['1,5', '2.500'];
  await using service = createServer((_, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ amount: amounts.shift() })),
  ).listen(0, '127.0.0.1');
  await once(service, 'listening');
  const http = { url: `http://127.0.0.1:${service.address().port}/{id}` };
  const inbox = await watch('replied', { http, output: into('replied') });
  inbox.write('a.csv', 'id\n1\n');
  await inbox.completes(1);
  inbox.append('a.csv', '2\n');
  await inbox.completes(2);
  expect(await site.rows('SELECT amount FROM replied')).toEqual(['1.5', '2500']);
});

test('each record type keeps its own spelling, and refuses rows that contradict it', async () => {
  const type = { fields: { v: 'REAL' } };
  const script = routing('row', { recordTypeColumn: 'kind', recordTypes: { EU: type, US: type } });
  const inbox = await watch('mixed', { script, output: into('mixed') });
  inbox.write('a.csv', 'kind,v\nEU,"1,5"\nUS,1.5\n');
  await inbox.completes(2);
  inbox.append('a.csv', 'EU,2.500\nUS,2.500\n');
  await inbox.completes(4);
  expect(await site.rows('SELECT kind, v FROM mixed')).toEqual(['EU 1.5', 'US 1.5', 'EU 2500', 'US 2.5']);

  inbox.append('a.csv', 'EU,3.5\n');
  expect((await inbox.becomes('a.csv', 'FAILED')).message).toMatch(/"1,5" on line 2 needs ",".*input\.decimalMark/);
});
