import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { until } from '../../../test/support/until';
import { Chores } from './chores';
import { Log } from './log';

const log = new Log({ logLevel: 'silent' });

test('a chore that has failed is repeated all the same', async () => {
  const chores = new Chores(log);
  const turns = [];
  chores.repeat('counting', 1, async () => {
    if (turns.length === 0) throw new Error(`Turn ${turns.push('failed')} fails.`);
    turns.push('done');
  });

  await until('it has had more turns', () => turns.length > 2);
  await chores.onModuleDestroy();

  expect(turns.slice(0, 3)).toEqual(['failed', 'done', 'done']);
});

test('shutting down waits for a chore, and for one that it starts on its way out', async () => {
  const chores = new Chores(log);
  const ended = [];
  chores.repeat('outer', 1, async (shutdown) => {
    await once(shutdown, 'abort');
    void chores.once('inner', async () => void ended.push(await setImmediate('inner')));
    ended.push('outer');
  });

  await chores.onModuleDestroy();

  expect(ended).toEqual(['outer', 'inner']);
});
