import { setImmediate } from 'node:timers/promises';
import { range } from '../../../../test/support/range';
import { Stagger } from './stagger';

test('a burst starts in order over several turns, and a lone call at once', async () => {
  const stagger = new Stagger();
  const started = [];
  for (const call of range(1, 40)) void Promise.resolve(stagger.wait()).then(() => started.push(call));

  const counts = [];
  await Promise.resolve();
  for (let turn = 0; turn < 6; turn++, await setImmediate()) counts.push(started.length);
  expect(counts).toEqual([4, 22, 31, 35, 39, 40]);
  expect(started).toEqual(range(1, 40));

  await setImmediate();
  expect(stagger.wait()).toBeUndefined();
});
