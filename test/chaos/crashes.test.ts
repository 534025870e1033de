import { campaign } from './campaign';
import { localCommand } from './deployments/command';
import { oneServer, splitServices, twoServers } from './deployments/servers';
import { postgres, sqlite } from './deployments/stores';
import { Random } from './random';
import { tally } from './tally';

const FAULTS = Number(process.env.CHAOS_FAULTS ?? 25);
const SEED = process.env.CHAOS_SEED ?? '137';

const DEPLOYMENTS = [
  { name: 'the command on SQLite', deploy: localCommand, store: sqlite },
  { name: 'one server on SQLite', deploy: oneServer, store: sqlite },
  { name: 'the command on PostgreSQL', deploy: localCommand, store: postgres },
  { name: 'two servers on PostgreSQL', deploy: twoServers, store: postgres },
  { name: 'split services on PostgreSQL', deploy: splitServices, store: postgres },
];

const survived = [];

afterAll(() => {
  const heading = `${survived.length} faults with every promise kept (CHAOS_SEED=${SEED})`;
  process.stderr.write(`\n${heading}\n\n${tally(survived, 'kind')}\n\n${tally(survived, 'deployment')}\n\n`);
});

// Side by side, since most of their time goes in waiting for a lock or a lease to expire.
for (const [index, { name, deploy, store }] of DEPLOYMENTS.entries()) {
  const share = Math.floor((FAULTS + index) / DEPLOYMENTS.length);
  const declare = store === sqlite || process.env.TEST_POSTGRES_URL ? test.concurrent : test.skip;
  declare(
    `${name} keeps the promises through ${share} faults`,
    async () => {
      await using deployment = await deploy(store);
      const struck = await campaign(deployment, share, new Random(SEED).fork(name));
      expect(struck).toHaveLength(share);
      survived.push(...struck.map((fault) => ({ ...fault, deployment: name })));
    },
    180_000 + share * 30_000,
  );
}
