import { connect } from '#sdk';
import { onBothStores } from '../support/stores';
import { listening, ROWCALL, Workspace } from '../support/workspace';
import { buildRelease, describeWithHistory, RELEASES } from './releases';
import * as calls from './stories/calls';
import * as loads from './stories/loads';
import * as scripts from './stories/scripts';
import * as server from './stories/server';
import * as workflows from './stories/workflows';

/**
 * A story does something with the release, and returns its sequel: what a user does next, and must see, after upgrading.
 * All share one store, and the release's server is killed in between.
 */
const STORIES = Object.entries({
  ...calls.stories,
  ...scripts.stories,
  ...loads.stories,
  ...server.stories,
  ...workflows.stories,
});

describeWithHistory.each(RELEASES)('a store that $version wrote', (release) => {
  let released;
  beforeAll(async () => void (released = await buildRelease(release)), 900_000);

  onBothStores((newStore) => {
    let work;
    const sequels = new Map();
    const services = [];
    let upgraded;

    /** One version of rowcall at work on the store: its command, its server and a client of that server. */
    async function install(store, program) {
      const start = (...args) => work.spawn(process.execPath, program, ...args, store);
      const server = await listening(start('serve', '--port', '0', '--files', '.'));
      const rowcall = (...args) => start(...args, '--json').ended;
      return { start, rowcall, server, client: connect(server.address) };
    }

    beforeAll(async () => {
      work = new Workspace();
      const store = await newStore();
      const old = await install(store, released);
      const keep = (service) => (services.push(service), service);
      for (const [name, story] of STORIES) sequels.set(name, await story({ ...old, work, store, keep }));
      await old.client.close();
      old.server.child.kill('SIGKILL');
      await old.server.ended;
      upgraded = await install(store, ROWCALL);
    }, 600_000);

    afterAll(async () => {
      await upgraded?.client.close();
      await work.close();
      for (const service of services) service[Symbol.dispose]();
    });

    test.each(STORIES)('%s', async (name) => {
      expect.hasAssertions();
      await sequels.get(name)(upgraded);
    });
  });
});
