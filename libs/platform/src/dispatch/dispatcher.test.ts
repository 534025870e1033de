import { once } from 'node:events';
import { createDatabase, query } from '../../../../test/support/postgres';
import { describeWithPostgres } from '../../../../test/support/stores';
import { until } from '../../../../test/support/until';
import { Log } from '../log';
import { BullMqDispatcher } from './bullmq-dispatcher';
import { PoolDispatcher } from './pool-dispatcher';

const log = new Log({ logLevel: 'silent' });

describe('the pool', () => {
  whatEveryDispatcherDoes(async () => new PoolDispatcher(log));
});

describeWithPostgres('BullMQ', () => {
  whatEveryDispatcherDoes(async () => BullMqDispatcher.connect(await createDatabase(), log));

  test('leaves no connection behind when it is closed while its workers connect', async () => {
    const url = await createDatabase();
    const dispatcher = await BullMqDispatcher.connect(url, log);
    dispatcher.serve({ name: 'idle', concurrency: 1, unfinished: async () => [], perform: async () => {} });

    await dispatcher.onModuleDestroy();

    const sessions = () => query(url, 'SELECT pid FROM pg_stat_activity WHERE datname = current_database()');
    await until('only our own is left', async () => (await sessions()).length === 1);
    expect(await sessions()).toHaveLength(1);
  }, 15_000);
});

function whatEveryDispatcherDoes(create) {
  let dispatcher;

  beforeEach(async () => (dispatcher = await create()));
  afterEach(() => dispatcher.onModuleDestroy());

  /** Returns the ids of the tasks that have begun, as a list that grows. */
  function serve(concurrency, perform, unfinished = []) {
    const begun = [];
    dispatcher.serve({
      name: 'tasks',
      concurrency,
      unfinished: async () => unfinished,
      perform: async (id, context) => perform(id, context, begun.push(id)),
    });
    return begun;
  }

  test('tasks beyond the concurrency wait, and an id is queued only once', async () => {
    const begun = serve(2, (_, { signal }) => once(signal, 'abort'));

    dispatcher.dispatch('tasks', ['a', 'b']);
    await until('two tasks have begun', () => begun.length === 2);
    dispatcher.dispatch('tasks', ['a', 'c', 'c']);
    await until('a task waits', async () => (await dispatcher.depths())[0][1] > 0);

    expect(await dispatcher.depths()).toEqual([['tasks', 1]]);
    expect(new Set(begun)).toEqual(new Set(['a', 'b']));
  });

  test('a task that asks to go again does so behind the others', async () => {
    const begun = serve(1, (_id, _context, turn) => (turn === 1 ? 'again' : undefined));

    dispatcher.dispatch('tasks', ['a', 'b']);
    await until('three turns have begun', () => begun.length === 3);

    expect(begun).toEqual(['a', 'b', 'a']);
  });

  test('the sweep finds a task that was never dispatched, and again after it throws', async () => {
    const begun = serve(1, () => Promise.reject(new Error('not yet')), ['lost']);

    await until('it has begun twice', () => begun.length >= 2);

    expect(begun.slice(0, 2)).toEqual(['lost', 'lost']);
  });
}
