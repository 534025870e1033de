// Scores a file through a rowcall server, and counts the gold customers.
// Start `rowcall serve` and ../scorer/server.js, then run `node gold-customers.mjs [ROWCALL_ADDRESS] [SCORER_ADDRESS]`.
import { connect } from '@rowcall/sdk';
import { join } from 'node:path';

const [server = 'localhost:4386', scorer = 'localhost:50051'] = process.argv.slice(2);
const rowcall = connect(server);

try {
  const run = await rowcall.run(
    { grpc: { address: scorer, method: 'shop.v1.Scorer/Score' }, concurrency: 8 },
    {
      input: join(import.meta.dirname, '../scorer/customers.csv'),
      onProgress: ({ rows }) => console.error(`${rows.succeeded} of ${rows.total}`),
    },
  );
  if (run.result !== 'COMPLETED') throw new Error(`${run.result}: ${run.message}`);

  let gold = 0;
  for await (const { tier } of rowcall.handle(run.id).rows()) if (tier === 'gold') gold++;
  console.log(`${gold} of ${run.rows.total} customers are gold.`);
} finally {
  await rowcall.close();
}
