import { CronTrigger } from '#contracts/trigger';
import { Schedule } from './schedule';

const MINUTE = 60_000;
const at = (text) => Date.parse(`2026-${text}Z`);
const shown = (time) => new Date(time).toISOString().slice(5, 16);
const scheduleOf = (cron) => new Schedule(CronTrigger.create(cron));

/** The times that fire while a clock moves from one instant to another, a minute at a time. */
function firedBetween(expression, start, end) {
  const schedule = scheduleOf({ expression, timeZone: 'Europe/Berlin' });
  const fired = [];
  let dueAt = schedule.after(at(start));
  for (let now = at(start) + 150; now < at(end); now += MINUTE) {
    if (dueAt > now) continue;
    const { occasions, next } = schedule.due(dueAt, now, false);
    fired.push(...occasions.map(({ time, skipped }) => skipped ?? shown(time)));
    dueAt = next;
  }
  return fired;
}

function dueAt(cron, due, now, busy = false) {
  const { occasions, next } = scheduleOf({ expression: '0 * * * *', ...cron }).due(at(due), at(now), busy);
  return [...occasions.map(({ time, skipped }) => `${skipped ? 'skip' : 'run'} ${shown(time)}`), `next ${shown(next)}`];
}

describe('daylight saving', () => {
  test('a time that the clocks jump over fires once', () => {
    const fired = firedBetween('30 2 * * *', '03-28T00:00', '03-31T00:00');
    expect(fired).toEqual(['03-28T01:30', '03-29T01:30', '03-30T00:30']);
  });

  test('a time that the clocks show twice fires once', () => {
    const fired = firedBetween('30 2 * * *', '10-24T00:00', '10-27T00:00');
    expect(fired).toEqual(['10-24T00:30', '10-25T00:30', '10-26T01:30']);
  });

  test.each(['03-29', '10-25'])('a wildcard keeps its pace through %s', (day) => {
    const times = ['00:30', '01:00', '01:30', '02:00', '02:30'].map((time) => `${day}T${time}`);
    expect(firedBetween('*/30 * * * *', `${day}T00:00`, `${day}T03:00`)).toEqual(times);
  });

  test('catching up finds the time that the clocks jumped over', () => {
    const cron = { expression: '30 2 * * *', timeZone: 'Europe/Berlin' };
    expect(dueAt(cron, '03-26T01:30', '03-29T09:00')).toEqual([
      'skip 03-26T01:30',
      'run 03-29T01:30',
      'next 03-30T00:30',
    ]);
  });
});

describe('missed times', () => {
  test.each([
    [undefined, ['skip 01-01T01:00', 'run 01-01T03:00']],
    ['ALL', ['run 01-01T01:00', 'run 01-01T02:00', 'run 01-01T03:00']],
    ['SKIP', ['skip 01-01T01:00']],
  ])('with missed: %s', (missed, expected) => {
    expect(dueAt({ missed }, '01-01T01:00', '01-01T03:20')).toEqual([...expected, 'next 01-01T04:00']);
  });

  test('a time that is noticed a little late was not missed', () => {
    expect(dueAt({ missed: 'SKIP' }, '01-01T01:00', '01-01T01:00:20')).toEqual(['run 01-01T01:00', 'next 01-01T02:00']);
  });

  test('a long outage is caught up in steps', () => {
    expect(dueAt({ missed: 'ALL' }, '01-01T00:00', '12-01T00:00').at(-1)).toBe('next 01-05T04:00');
  });
});

test.each([
  [undefined, 'skip'],
  ['WAIT', 'run'],
  ['ALLOW', 'run'],
])('a time during the last run, with overlap: %s', (overlap, outcome) => {
  expect(dueAt({ overlap }, '01-01T01:00', '01-01T01:00', true)[0]).toBe(`${outcome} 01-01T01:00`);
});

test.each([
  [{ expression: '' }, 'is not a schedule'],
  [{ expression: '30 2' }, 'it needs five fields'],
  [{ expression: '61 * * * *' }, 'is not a schedule'],
  [{ expression: '0 0 30 2 *' }, 'is not a schedule'],
  [{ expression: '@daily', timeZone: 'Berlin' }, 'is not a time zone'],
])('refuses %j', (cron, message) => {
  expect(() => scheduleOf(cron)).toThrow(message);
});
