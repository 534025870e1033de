import { campaign } from './campaign';
import { localCommand } from './deployments/command';
import { oneServer, splitServices, twoServers } from './deployments/servers';
import { postgres, sqlite } from './deployments/stores';
import { keepEvidence } from './evidence';
import { Random } from './random';
import { tally } from './tally';

const FAULTS = Number(process.env.CHAOS_FAULTS ?? 25);
const SEEDS = (process.env.CHAOS_SEEDS ?? '137').split(',');

// The slowest come first, so that the last ones end together.
const DEPLOYMENTS = [
  { name: 'two servers on PostgreSQL', deploy: twoServers, store: postgres },
  { name: 'split services on PostgreSQL', deploy: splitServices, store: postgres },
  { name: 'the command on PostgreSQL', deploy: localCommand, store: postgres },
  { name: 'one server on SQLite', deploy: oneServer, store: sqlite },
  { name: 'the command on SQLite', deploy: localCommand, store: sqlite },
];
const CAMPAIGNS = SEEDS.flatMap((seed) => DEPLOYMENTS.map((deployment) => ({ ...deployment, seed })));

const survived = [];
const say = (text) => process.stderr.write(`${text}\n`);

afterAll(() => {
  say(`\n${survived.length} of ${FAULTS} faults with every promise kept (CHAOS_SEEDS=${SEEDS.join()})\n`);
  say(`${tally(survived, 'kind', 'phase')}\n\n${tally(survived, 'workload', 'kind')}\n`);
  say(`${tally(survived, 'workload', 'deployment')}\n`);
});

// Side by side, since much of their time goes in waiting for a lock to expire.
for (const [index, { name, deploy, store, seed }] of CAMPAIGNS.entries()) {
  const share = Math.floor((FAULTS + index) / CAMPAIGNS.length);
  const declare = store === sqlite || process.env.TEST_POSTGRES_URL ? test.concurrent : test.skip;
  declare(
    `${name} keeps the promises through ${share} faults of seed ${seed}`,
    async () => {
      await using deployment = await deploy(store);
      const trials = [];
      try {
        await campaign(deployment, share, new Random(seed).fork(name), trials);
      } catch (error) {
        const again = `CHAOS_SEEDS=${seed} CHAOS_FAULTS=${share * DEPLOYMENTS.length} npm run chaos -- -t '${name}'`;
        const folder = await keepEvidence(
          deployment,
          trials,
          `${again}\n\n${error.stack}\n${error.cause?.stack ?? ''}`,
        );
        error.message += `\nIts logs, stores and seed are in ${folder}`;
        say(`Seed ${seed}, ${name}: ${error.message}`);
        throw error;
      }
      const struck = trials.flatMap(({ struck, workload }) => struck.map((fault) => ({ ...fault, workload })));
      expect(struck).toHaveLength(share);
      survived.push(...struck.map((fault) => ({ ...fault, deployment: name })));
      if (SEEDS.length > 1) say(`Seed ${seed}, ${name}: passed. ${survived.length} of ${FAULTS} faults so far.`);
    },
    360_000 + share * 30_000,
  );
}
