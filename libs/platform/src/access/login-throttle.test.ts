import { LoginThrottle } from './login-throttle';

test('each failure from one place waits longer, and attempts made at once take turns', async () => {
  const events = [];
  const throttle = new LoginThrottle(async (ms) => events.push(ms));
  const guess = (from) => throttle.attempt(from, async () => !events.push(from));
  await Promise.all(Array.from({ length: 7 }, () => guess('a')));
  await guess('b');
  expect(events).toEqual([...[200, 400, 800, 1600, 3200, 5000, 5000].flatMap((ms) => ['a', ms]), 'b', 200]);
});
