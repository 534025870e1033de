import { Trigger } from '#contracts/trigger';
import { matchSchedules } from './match-schedules';

const [HOURLY, NIGHTLY, LATER, WEEKLY] = ['0 * * * *', '30 2 * * *', '30 3 * * *', '0 9 * * 1'];
const spec = (expression) => Trigger.create(expression ? { cron: { expression } } : { folder: { path: 'in' } });

test.each([
  ['inserted', [NIGHTLY, WEEKLY], [HOURLY, NIGHTLY, WEEKLY], [undefined, 0, 1]],
  ['removed', [HOURLY, NIGHTLY], [NIGHTLY], [1]],
  ['reordered', [HOURLY, '', NIGHTLY], [NIGHTLY, HOURLY, ''], [2, 0, undefined]],
  ['edited', [HOURLY, NIGHTLY], [HOURLY, WEEKLY], [0, 1]],
  ['inserted before one that is edited', [NIGHTLY], [WEEKLY, LATER], [undefined, 0]],
  ['given twice', [HOURLY, HOURLY], [WEEKLY, HOURLY, HOURLY], [undefined, 0, 1]],
])('a schedule is %s', (_, before, after, expected) => {
  const known = before.map((expression, place) => ({ place, spec: spec(expression) }));
  const matches = matchSchedules(known, after.map(spec));
  expect(after.map((_, place) => matches.get(place)?.place)).toEqual(expected);
});

test('a schedule that was removed lends its state to no other', () => {
  const removed = { place: null, spec: spec(NIGHTLY) };
  expect([...matchSchedules([removed], [LATER, NIGHTLY].map(spec))]).toEqual([[1, removed]]);
});
