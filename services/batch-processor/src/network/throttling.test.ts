import { quotaResetMs, retryAfterMs } from './throttling';

const date = 'Sat, 31 Jan 2026 12:00:00 GMT';
const now = Date.parse(date);

test.each([
  [{ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(now / 1000 + 40) }, 40_000],
  [{ 'x-rate-limit-remaining': '0', 'x-rate-limit-reset': String(now + 250) }, 250],
  [{ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(now / 1000 - 5) }, 0],
  [{ 'ratelimit-remaining': '0', 'ratelimit-reset': '7' }, 7000],
  [
    { 'x-ratelimit-remaining-tokens': '0', 'x-ratelimit-reset-tokens': '6m1.5s', 'x-ratelimit-reset-requests': '1h' },
    361_500,
  ],
  [{ 'x-ratelimit-remaining-tokens': '0', 'x-ratelimit-reset-tokens': '20ms' }, 20],
  [{ 'acme-ratelimit-requests-remaining': '0', 'acme-ratelimit-requests-reset': '2026-01-31T12:00:09Z' }, 9000],
  [{ ratelimit: '"minute";r=0;t=30, "day";r=10;t=8000' }, 30_000],
  [{ ratelimit: 'limit=10, remaining=0, reset=5' }, 5000],
  [{ 'x-ratelimit-remaining': '3', 'x-ratelimit-reset': '7' }, undefined],
  [{ 'x-ratelimit-remaining': '0' }, undefined],
  [{}, undefined],
])('the quota of %j is renewed in %s ms', (headers, ms) => {
  expect(quotaResetMs({ date, ...headers })).toBe(ms);
});

test.each([
  ['1.5', 1500],
  ['Sat, 31 Jan 2026 12:01:00 GMT', 60_000],
  ['-1', undefined],
  ['soon', undefined],
])('Retry-After: %s is %s ms', (header, ms) => {
  expect(retryAfterMs({ date, 'retry-after': header })).toBe(ms);
});
