import { cpSync } from 'node:fs';
import { join } from 'node:path';
import scorer from '../../../examples/scorer/server';
import { sqliteWarehouse } from '../../support/warehouse';
import { ROOT, Workspace } from '../../support/workspace';

test('backfill-tiers queries, calls, writes back and undoes, by the commands in its job file', async () => {
  await using work = new Workspace();
  cpSync(join(ROOT, 'examples', 'backfill-tiers'), work.folder, { recursive: true });
  const service = await scorer.start();
  await using _ = { [Symbol.asyncDispose]: async () => await service.stop() };
  work.write('job.yaml', work.read('job.yaml').replace('localhost:50051', `127.0.0.1:${service.port}`));

  const steps = [];
  for (const [, command] of work.read('job.yaml').matchAll(/^# +rowcall (.*)/gm)) {
    const { stdout, stderr } = await work.rowcall(...command.split(' '));
    const tiers = await sqliteWarehouse(work.path('shop.db')).rows('SELECT tier FROM customers ORDER BY id');
    steps.push([tiers.join(), stdout + stderr]);
  }
  expect(steps).toEqual([
    ['unknown,unknown,unknown', expect.stringContaining('as batch 1')],
    ['unknown,unknown,unknown', expect.stringContaining('customers (id = 1): tier "unknown" → "gold"')],
    ['gold,silver,bronze', expect.stringContaining('Updated 3 rows in customers as batch 2')],
    ['unknown,unknown,unknown', expect.stringContaining('3 rows restored')],
  ]);
});
