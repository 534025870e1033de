import { connect } from '#sdk';
import { onBothStores } from '../../support/stores';
import { scoredCustomers } from '../../support/target';
import { scoring } from '../scoring';

onBothStores((newStore) => {
  test('the three services run a job from three processes, and each ends cleanly on SIGTERM', async () => {
    await using setup = await scoring(60, { partition: { fixedCount: 3 }, concurrency: 2 });
    const { work, job } = setup;
    const store = await newStore();
    work.env.ROWCALL_CLUSTER_TOKEN = 'a-token-that-only-this-test-uses';

    const processor = await work.serveAlone('batch-processor');
    const executor = await work.serveAlone('executor', store, '--files', '.', '--batch-processor', processor.address);
    const scheduler = await work.serveAlone('scheduler', store, '--executor', executor.address);
    await using client = connect(scheduler.address);

    expect(await client.run(job)).toMatchObject({ result: 'COMPLETED', partitions: 3 });
    expect(work.read('out.csv')).toBe(scoredCustomers(60));

    for (const [name, server] of Object.entries({ scheduler, executor, 'batch-processor': processor })) {
      server.child.kill('SIGTERM');
      expect(await server.ended).toMatchObject({ code: 0, stdout: expect.stringContaining(`(${name})`) });
    }
  });
});
