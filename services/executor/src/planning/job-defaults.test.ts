import { Job } from '#contracts/job';
import { withDefaults, withOutageDefaults } from './job-defaults';

const http = { url: 'http://localhost/' };
const planned = (job) => withDefaults(Job.fromPartial({ http, ...job }));

test('a job that says nothing makes one call at a time, and leaves its attempts open', () => {
  expect(planned({})).toMatchObject({ concurrency: 1, timeout: { seconds: 30 }, retry: { attempts: 0 } });
});

test.each([
  [{}, 'GET'],
  [{ batch: {} }, 'POST'],
  [{ http: { ...http, graphql: { query: '{ a }' } } }, 'POST'],
  [{ http: { ...http, method: 'patch' } }, 'PATCH'],
])('the method of %j is %s', (job, method) => {
  expect(planned(job).http.method).toBe(method);
});

test.each([{}, { batch: {} }, { atMostOnce: true, concurrency: 8 }])(
  'a redrive can fill in the defaults of %j again without changing it',
  (job) => expect(withDefaults(planned(job))).toEqual(planned(job)),
);

test.each([
  [{ concurrency: 10_001 }, 'concurrency is 10001'],
  [{ timeout: { seconds: 0 } }, 'timeout must be above zero'],
  [{ maxFailures: 1, maxFailurePercent: 1 }, 'Give only one of'],
  [{ partition: { fixedSize: 0 } }, 'at least 1'],
])('%j is refused', (job, message) => {
  expect(() => planned(job)).toThrow(message);
});

test.each([
  [5, 0],
  [2, 2],
])('a job that was planned with %i attempts and no outage wait goes on as a new one with %i', (stored, attempts) => {
  const now = planned({ retry: { attempts } });
  const old = { ...now, maxRefusalsInARow: 0, retry: { ...now.retry, attempts: stored, maxOutageWait: undefined } };
  expect(withOutageDefaults(old)).toEqual(now);
  expect(withOutageDefaults(planned({ retry: { attempts: stored } })).retry.attempts).toBe(stored);
});
