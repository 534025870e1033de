import { connect } from '#sdk';
import { freePort } from '../../support/ports';
import { customers, startTarget } from '../../support/target';
import { Workspace } from '../../support/workspace';

let work, client;

beforeAll(async () => {
  work = new Workspace();
  client = connect((await work.serve('--files', '.')).address);
});
afterAll(() => Promise.all([client.close(), work.close()]));

async function restart(id) {
  await client.scheduler.restartRun({ id });
  return client.handle(id).result();
}

test('a restart by id goes on from stored rows, though their file has been replaced', async () => {
  const target = await startTarget();
  target.before = () => Promise.reject({ code: 3 });
  work.write('today.csv', customers(3));
  const { id } = await client.run({
    nodes: [
      { name: 'read', job: { input: { file: 'today.csv' } } },
      { name: 'score', from: ['read'], job: { grpc: target.grpc } },
    ],
  });
  work.write('today.csv', customers(5));
  target.before = () => {};
  expect(await restart(id)).toMatchObject({ result: 'COMPLETED', rows: { total: 6 } });
  target.stop();
});

test('a run whose service could not be asked for its schema can be restarted', async () => {
  const port = await freePort();
  const grpc = { address: `127.0.0.1:${port}`, method: 'test.v1.Target/Score' };
  const failed = await client.run({ input: { text: customers(3) }, grpc });
  expect(failed).toMatchObject({ result: 'FAILED', outage: true, execution: '' });
  const target = await startTarget({ port });
  expect(await restart(failed.id)).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 3 } });
  target.stop();
});

test("a script's batches follow those of the script that feeds it, also past one that it cancels", async () => {
  const group = `export function consume(row: any, ctx: any) { ctx.route(row); if (Number(row.id) % 40 === 0) ctx.hintEndBatch(); }`;
  const count = `
    export function beginBatch(ctx: any) { ctx.state.rows = 0; }
    export function consume(row: any, ctx: any) { ctx.state.rows++; if (Number(row.id) === 41) ctx.cancelBatch('no'); }
    export function drain(ctx: any) { ctx.route({ rows: ctx.state.rows }); }`;
  const script = { source: count, batches: 'UPSTREAM', onCancelBatch: { continue: {} }, threadBuffer: 10 };
  const run = await client.run({
    nodes: [
      { name: 'group', job: { input: { text: customers(130) }, script: { source: group } } },
      { name: 'count', from: ['group'], job: { script, output: { file: 'counts.csv' } } },
    ],
  });
  expect(run).toMatchObject({ message: '', rows: { rejected: 40 } });
  expect(work.read('counts.csv')).toBe('rows\n40\n40\n10\n');
  await expect(client.run({ input: { text: customers(1) }, script })).rejects.toThrow('names only scripts');
  const nodes = [
    { name: 'copy', job: { input: { text: customers(1) } } },
    { name: 'count', from: ['copy'], job: { script } },
  ];
  await expect(client.run({ nodes })).rejects.toThrow('copy is not a script');
});
