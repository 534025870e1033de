import { Progress } from './progress';

function watch(terminal) {
  const written = [];
  let now = 0;
  const progress = new Progress({ ...terminal, write: (text) => written.push(text) }, () => now);
  function at(seconds, succeeded, rejected = 0) {
    now = seconds * 1000;
    progress.update({ total: 10_000, succeeded, rejected });
  }
  return { progress, written, at };
}

test('a terminal gets a bar with rows, rate and time left', () => {
  const { written, at } = watch({ isTTY: true, columns: 120 });

  at(0, 0);
  at(5, 4998, 2);

  expect(written).toEqual([
    `\r${'░'.repeat(24)} 0 of 10,000 rows\x1b[K`,
    `\r${'█'.repeat(12)}${'░'.repeat(12)} 5,000 of 10,000 rows, 1,000/s, 5.0 s left, 2 rejected\x1b[K`,
  ]);
});

test('a job with a cost shows what it has spent', () => {
  const { progress, written } = watch({ isTTY: true });

  progress.update({ total: 10, succeeded: 0, rejected: 0 }, undefined, { total: 1250.004 });

  expect(written[0]).toContain('0 of 10 rows, cost 1,250.004');
});

test('the bar fits a narrow terminal, and is cleared once', () => {
  const { progress, written, at } = watch({ isTTY: true, columns: 11 });

  at(0, 0);
  progress.clear();
  progress.clear();

  expect(written).toEqual([`\r${'░'.repeat(10)}\x1b[K`, '\r\x1b[K']);
});

test('anything else gets a plain line every ten seconds', () => {
  const { written, at } = watch({});

  for (let second = 0; second < 25; second++) at(second, second * 100);

  expect(written).toEqual([
    '1,000 of 10,000 rows, 100/s, 1 min 30 s left\n',
    '2,000 of 10,000 rows, 100/s, 1 min 20 s left\n',
  ]);
});

test('the rate leaves out what an earlier try did, and forgets a fast start', () => {
  const { written, at } = watch({});

  at(0, 5000);
  at(10, 6000);
  for (let second = 20; second <= 40; second += 10) at(second, 5990 + second);

  expect(written[0]).toContain(' 100/s');
  expect(written.at(-1)).toContain(' 1.0/s');
});
