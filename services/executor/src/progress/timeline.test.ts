import { MAX_STEPS, reachingTo, withStretch } from './timeline';

const stretch = (from, to, rows) => ({ from, to, rows, calls: rows, callSeconds: rows / 10, slowestSeconds: 0.3 });
const rowsOf = ({ steps }) => steps.map(({ rows }) => rows);

test('a checkpoint is spread over the time since the one before, and partitions add up', () => {
  const first = withStretch(null, 1, stretch(5000, 6000, 100));

  expect(rowsOf(withStretch(first, 1, stretch(5500, 6500, 40)))).toEqual([25, 25, 35, 35, 10, 10]);
  expect(rowsOf(first)).toEqual([25, 25, 25, 25]);
});

test('a try of any length stays small and loses no row', () => {
  let timeline;
  for (let minute = 0; minute < 10_000; minute++) {
    timeline = withStretch(timeline, 1, stretch(minute * 60_000, (minute + 1) * 60_000, 7));
  }

  expect(timeline.steps.length).toBeLessThanOrEqual(MAX_STEPS);
  expect(rowsOf(timeline).reduce((a, b) => a + b)).toBeCloseTo(70_000);
});

test('a stretch of no length, or from before the start, still counts', () => {
  const timeline = withStretch(withStretch(null, 1, stretch(100, 100, 3)), 1, stretch(10, 20, 4));

  expect(rowsOf(timeline)).toEqual([7]);
});

test('a new try starts a new timeline', () => {
  const timeline = withStretch(withStretch(null, 1, stretch(0, 1000, 8)), 2, stretch(9000, 9250, 5));

  expect(timeline).toMatchObject({ startTime: new Date(9000), steps: [{ rows: 5 }] });
});

test('a stall shows as steps with no rows', () => {
  expect(rowsOf(reachingTo(withStretch(null, 1, stretch(0, 250, 8)), 1000))).toEqual([8, 0, 0, 0]);
});
