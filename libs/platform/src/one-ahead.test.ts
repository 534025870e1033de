import { setImmediate } from 'node:timers/promises';
import { oneAhead } from './one-ahead';

async function* numbers(events, failAt) {
  try {
    for (let n = 1; n <= 3; n++) {
      if (n === failAt) throw new Error('broken');
      events.push(`made ${n}`);
      yield n;
    }
  } finally {
    await setImmediate();
    events.push('closed');
  }
}

async function use(items, events, last) {
  for await (const n of oneAhead(items)) {
    await setImmediate();
    events.push(`used ${n}`);
    if (n === last) break;
  }
}

test('one item is made while the one before is in use, and no more', async () => {
  const events = [];
  await use(numbers(events), events);
  expect(events.filter((it) => it !== 'closed')).toEqual(['made 1', 'made 2', 'used 1', 'made 3', 'used 2', 'used 3']);
});

test('a failure comes after the items before it', async () => {
  const events = [];
  await expect(use(numbers(events, 2), events)).rejects.toThrow('broken');
  expect(events).toContain('used 1');
});

test.each([
  ['is made', undefined],
  ['fails', 2],
])('leaving early closes the source, when the next item %s', async (_, failAt) => {
  const events = [];
  await use(numbers(events, failAt), events, 1);
  expect(events).toContain('closed');
  expect(events).not.toContain('made 3');
});
