import { parseDuration } from './durations';

test.each([
  ['500ms', 500],
  ['30s', 30_000],
  ['0.25s', 250],
  ['0s', 0],
  ['10m', 600_000],
  ['1.1h', 3_960_000],
  ['1d', 86_400_000],
  ['1h30m', 5_400_000],
  ['1m 30s', 90_000],
  ['30 s', 30_000],
])('%s is %d ms', (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test.each(['', '30', 's', '-5s', '5M', '5 minutes', '1h30', '1,5s', 'about 5s'])('%j is not a duration', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});
